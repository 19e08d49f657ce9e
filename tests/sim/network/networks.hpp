#pragma once

#include <algorithm>

#include "sim/model/model.hpp"
#include "sim/model/network/network.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {

inline Model load_network(const std::string& name, std::int64_t image = 0) {
  return load_model({.name = {name, "--model"}}, {.image = image});
}

/// A file that scripts/make_onnx_cases.py wrote.
inline std::string case_path(const std::string& name) {
  return source_path("tests/sim/network/cases/" + name);
}

inline double flops_of(const Graph& graph) {
  double flops = 0;
  for (const Operation& operation : graph.operations) flops += flops_per_sample(graph, operation);
  return flops;
}

inline std::ptrdiff_t count_of(const Graph& graph, OperationKind kind) {
  return std::ranges::count(graph.operations, kind, &Operation::kind);
}

}  // namespace spillcast
