#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace spillcast {

/// Errors are |predicted / measured - 1|, as fractions.
struct Score {
  /// The GPU, type of kernel, machine, family or engine that it covers. Empty for a whole validation.
  std::string name;
  std::size_t rows = 0;
  /// The median of each GPU's or machine's median.
  double median_error = 0;
  double row_median_error = 0;
  /// Over all rows.
  double p90_error = 0;
};

struct KernelRow {
  std::string file;
  int line = 0;
  /// Why the row could not be read. If set, all that follows is empty.
  std::string problem;
  std::string gpu;
  /// "gemm bf16", "attention decode", "elementwise fp32"
  std::string type;
  std::string sizes;
  std::string source;
  /// With the source's timing overhead.
  double predicted_s = 0;
  double measured_s = 0;
  double error = 0;
};

/// What one source's way of timing adds to each of its rows in one file. `predict` never uses it.
struct TimingOverhead {
  std::string file;
  std::string source;
  double seconds = 0;
};

struct Validation {
  Score overall;
  std::vector<Score> by_gpu;
  std::vector<Score> by_type;
  /// In the files' order.
  std::vector<KernelRow> kernels;
  std::vector<TimingOverhead> overheads;
};

/// Scores the model on CSV tables of GEMM, attention or elementwise timings. Throws `Error` if a file is no
/// such table, or has no row that can be read.
Validation validate(const std::vector<std::string>& paths);

std::string to_json(const Validation& validation);

}  // namespace spillcast
