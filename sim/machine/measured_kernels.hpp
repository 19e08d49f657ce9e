#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/machine/kernel_shapes.hpp"
#include "sim/model/graph.hpp"

namespace spillcast {

/// Where a kernel falls in a table of measured times.
struct KernelPoint {
  /// "matmul fp16"
  std::string table;
  /// Tokens, and the work for each: a matrix's values, the cached values seen, or a row's columns.
  double rows = 0;
  double size = 0;
  /// How many such kernels the shape holds.
  double count = 1;
};

KernelPoint point_of(const GemmShape& shape, const Operation& operation);
KernelPoint point_of(const AttentionShape& shape, const Operation& operation);
KernelPoint point_of(const ElementwiseShape& shape, const Operation& operation);

struct KernelSample {
  double rows = 0;
  double size = 0;
  double seconds = 0;

  auto operator<=>(const KernelSample&) const = default;
};

/// A kind of operation's time, fitted to a run.
struct KernelLine {
  double seconds = 0;
  double seconds_per_byte = 0;
  double seconds_per_flop = 0;
};

/// What one processor's kernels took on a real machine.
struct MeasuredKernels {
  /// Sorted. Times between samples lie on straight lines, and past the last they grow in proportion.
  std::map<std::string, std::vector<KernelSample>> tables;
  /// By kind of operation. A line takes the place of the tables.
  std::map<std::string, KernelLine, std::less<>> lines;

  /// `modelled`, stretched to the measured time if there is one. `slowdown` scales that.
  KernelTime apply(const KernelTime& modelled, const KernelPoint& point, OperationKind kind,
                   double slowdown) const;
};

}  // namespace spillcast
