#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"
#include "executor/cuda/cupti/activities.hpp"

/// How traced processes hand their records to `spillcast record`: each appends to its own file in one folder.
namespace spillcast::record {

inline constexpr const char* spool_variable = "SPILLCAST_RECORD_FOLDER";

/// Every piece is written at once, so a process that is killed leaves all but its last.
class SpoolWriter {
 public:
  explicit SpoolWriter(const std::string& folder);

  void add(const cupti::Activities& buffer);
  void add_problem(const std::string& problem);
  /// Marks the recording as whole.
  void finish();

 private:
  void write(const std::string& piece);

  Descriptor file_;
};

struct ProcessRecording {
  int process = 0;
  cupti::Activities activities;
  /// Why the process could not be traced, if it could not.
  std::string problem;
  bool finished = false;
};

/// A temporary folder, removed with its files.
class SpoolFolder {
 public:
  SpoolFolder();
  SpoolFolder(const SpoolFolder&) = delete;
  SpoolFolder& operator=(const SpoolFolder&) = delete;
  ~SpoolFolder();

  const std::string& path() const { return path_; }
  /// One for each process that started CUDA, joined, in the order of their ids.
  std::vector<ProcessRecording> read() const;

 private:
  std::string path_;
};

}  // namespace spillcast::record
