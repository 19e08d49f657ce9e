#pragma once

#include <map>
#include <unordered_map>

#include "traces/nsight/database.hpp"
#include "traces/readers.hpp"
#include "traces/stream_lanes.hpp"

namespace spillcast::nsight {

/// Builds a trace from the tables of an Nsight Systems export. Each process that used CUDA is a rank.
class Importer {
 public:
  explicit Importer(ByteSource& source) : name_(source.name()), database_(source), streams_(name_) {}

  TraceFile read() &&;

 private:
  void read_strings();
  void read_gpu_names();

  // gpu_tables.cpp
  void read_kernels();
  void read_copies();
  void read_fills_and_graphs();
  void read_page_faults();
  void read_waits();
  /// Asks for the columns that all GPU work has, and then for `more`.
  void for_each_on_gpu(const std::string& table, const std::vector<std::string>& more,
                       const std::function<void(const Row&)>& visit);
  void add_on_gpu(const Row& row, LaneKind kind, Span span);

  // host_tables.cpp
  void read_calls();
  void read_ranges();
  void name_threads();
  LaneId thread_lane(std::int64_t global_thread);

  /// The row's first two columns are its start and end.
  void add_span(const Row& row, Span span);
  std::int32_t rank_of(std::int64_t global_id);
  std::string_view string(std::int64_t id) const;

  std::string name_;
  Database database_;
  Trace trace_;
  StreamLanes streams_;
  std::unordered_map<std::int64_t, std::string> strings_;
  /// By process.
  std::map<std::int64_t, std::int32_t> ranks_;
  std::map<std::int64_t, LaneId> threads_;
};

/// Nsight packs a machine, a process and a thread into one number, the last two with 24 bits each.
constexpr std::int64_t process_in(std::int64_t global_id) {
  return (global_id >> 24) & 0xffffff;
}

constexpr std::int64_t thread_in(std::int64_t global_id) {
  return global_id & 0xffffff;
}

}  // namespace spillcast::nsight
