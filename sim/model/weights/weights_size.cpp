#include "sim/model/weights/weights_size.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/model/graph_counts.hpp"
#include "sim/model/weights/weight_format.hpp"

namespace spillcast {
namespace {

/// Published files of routed models keep all but the routed experts at 4.5 bits or more, whatever their name.
/// So bytes beyond the estimate go there first.
void lift_dense_matrices(Graph& graph, Bytes surplus) {
  const DataType floor = data_type("q4_k");
  std::vector<Tensor*> coarse;
  for (Tensor& weight : graph.tensors) {
    if (!is_matrix(weight) || weight.role == Role::expert || weight.type.bits() >= 4) continue;
    coarse.push_back(&weight);
    surplus -= floor.bytes_of(weight.values()) - weight.bytes;
  }
  if (surplus < 0) return;
  for (Tensor* weight : coarse) set_type(*weight, floor);
}

}  // namespace

void fit_weights_to_size(Graph& graph, Bytes size) {
  const GraphCounts estimate = count_graph(graph);
  if (estimate.expert_bytes > 0) lift_dense_matrices(graph, size - estimate.weight_bytes);

  const auto is_quantised = [](const Tensor& weight) { return is_matrix(weight) && !weight.type.is_plain(); };
  const bool any_quantised = std::any_of(graph.tensors.begin(), graph.tensors.end(), is_quantised);
  std::vector<Tensor*> scaled;
  Bytes before = 0;
  Bytes after = size;
  double values = 0;
  for (Tensor& weight : graph.tensors) {
    if (any_quantised ? is_quantised(weight) : is_matrix(weight)) {
      scaled.push_back(&weight);
      before += weight.bytes;
      values += weight.values();
    } else {
      after -= weight.bytes;
    }
  }
  if (const double bits = 8.0 * after / values; !(bits >= 0.5 && bits <= 64)) {
    throw bad_input("model.weights_size",
                    fmt::format("{} cannot be the size of these weights, estimated at {}", format_size(size),
                                format_size(estimate.weight_bytes)),
                    "Give the size of all the model's files together, and check its unit.");
  }
  // Each takes its share of what is left, so that the last takes all of it.
  for (Tensor* weight : scaled) {
    const Bytes share = weight->bytes == before
                            ? after
                            : std::max<Bytes>(1, std::llround(1.0 * weight->bytes / before * after));
    before -= weight->bytes;
    after -= share;
    weight->bytes = share;
  }
}

std::string_view format_near(double bits) {
  // Each with a bound between its own bits for each parameter and the next one's.
  static constexpr std::pair<double, std::string_view> ladder[] = {
      {2.1, "iq1_m"},  {2.7, "iq2_xxs"}, {3.5, "q2_k"}, {4.3, "q3_k_m"}, {5.3, "q4_k_m"},
      {6.1, "q5_k_m"}, {7.5, "q6_k"},    {12, "q8_0"},  {24, "fp16"}};
  for (const auto& [bound, name] : ladder) {
    if (bits < bound) return name;
  }
  return "fp32";
}

}  // namespace spillcast
