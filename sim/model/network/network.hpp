#pragma once

#include <string>
#include <vector>

#include "sim/model/graph.hpp"

namespace spillcast {

/// Whether the graph reads samples, such as images, and not token ids. Each activation then has one row for
/// each sample.
bool takes_samples(const Graph& graph);

/// Whether a weight is a batch norm's `cache`: a row of running means and one of running variances. It is
/// loaded and saved with the weights, but no gradient changes it.
bool is_running_statistics(const Tensor& weight);

/// The names in a checkpoint of the equal parts that make up a network's weight: one, or the two of running
/// statistics.
std::vector<std::string> stored_parts(const Tensor& weight);

/// How many vectors of one row a `matmul` multiplies or an `attention` relates: 1, or a sample's positions.
std::int64_t positions_in_row(const Graph& graph, const Operation& operation);

/// Twice the multiply-adds of an operation of a network, for one sample. Only products count.
double flops_per_sample(const Graph& graph, const Operation& operation);

}  // namespace spillcast
