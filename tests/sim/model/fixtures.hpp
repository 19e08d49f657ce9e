#pragma once

#include <string>
#include <vector>

#include "sim/model/graph_counts.hpp"
#include "sim/model/model.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {

/// The choice of a model, in its own type if `weights` is empty.
ModelChoice choose(const std::string& name, const std::string& weights = "");
Model load(const std::string& name, const std::string& weights = "");
std::string error_loading(const std::string& name, const std::string& weights = "");

/// A config.json: 2 blocks of width 32, 4 heads, 2 KV heads, a feed-forward width of 64, and 10 tokens.
/// `more` holds further members, which override these.
std::string tiny_config(const std::string& type, const std::string& more = "");
/// For the executor.
Model load_tiny(const std::string& type, const std::string& more = "");

Tensor& tensor_named(Graph& graph, const std::string& name);
Operation& operation_named(Graph& graph, std::int32_t layer, const std::string& name);

template <class Number>
std::string little_endian(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

}  // namespace spillcast
