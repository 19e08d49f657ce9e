#pragma once

#include <string>
#include <vector>

#include "base/units.hpp"

namespace spillcast {

/// One test of llama-bench. What its output does not say is empty or 0.
struct BenchTest {
  /// The file and the place in it.
  std::string where;
  std::string model_file;
  /// "llama 7B Q4_K - Medium"
  std::string model_type;
  Bytes model_bytes = 0;
  double parameters = 0;
  std::int64_t prompt = 0;
  std::int64_t output = 0;
  std::int64_t depth = 0;
  int threads = 0;
  /// Its settings, as the flags that give them.
  std::string flags;
  /// Of the prompt and the output together.
  double tokens_per_s = 0;
  /// "2026-02"
  std::string month;
  std::string cpu;
  std::vector<std::string> gpus;
  /// The output shows that no GPU took part.
  bool cpu_only = false;
  /// It has a column that only ik_llama.cpp prints.
  bool from_ik = false;

  /// "pp512", "tg128 @ d4096"
  std::string name() const;
};

/// Whether `path` is a regular file that starts as llama-bench's output does.
bool is_bench_output(const std::string& path);

/// Takes JSON, JSON Lines, CSV or the Markdown table, with the program's log lines around it. Throws bad
/// input.
std::vector<BenchTest> read_bench_output(const std::string& path);

}  // namespace spillcast
