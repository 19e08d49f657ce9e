#include "cli/text/model_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/text/layout.hpp"

namespace spillcast {
namespace {

/// "8.03 B"
std::string short_count(std::int64_t count) {
  for (const auto& [unit, letter] : {std::pair{1e12, " T"}, {1e9, " B"}, {1e6, " M"}, {1e3, " K"}}) {
    if (count >= unit) return format_number(count / unit) + letter;
  }
  return std::to_string(count);
}

/// "8,030,261,248"
std::string full_count(std::int64_t count) {
  return count < 1000 ? std::to_string(count) : format_number(static_cast<double>(count));
}

void add_weight_rows(std::vector<TableRow>& rows, const ModelDescription& model) {
  rows.push_back(
      {"Parameters", fmt::format("{} ({})", short_count(model.parameters), full_count(model.parameters))});
  if (model.active_parameters && model.active_parameters != model.parameters) {
    rows.push_back({"Active", short_count(*model.active_parameters) + " for each token"});
  }
  rows.push_back(
      {"Weights",
       fmt::format("{} as {}, {:.2f} bits a parameter", format_size(model.weight_bytes), model.weights,
                   8.0 * model.weight_bytes / std::max<std::int64_t>(1, model.parameters))});
  if (model.types.size() == 1) return;
  for (const TypeShare& share : model.types) {
    rows.push_back({"", fmt::format("  {:>8} of {} in {} {}", format_size(share.bytes), share.type,
                                    full_count(share.tensors), share.tensors == 1 ? "tensor" : "tensors")});
  }
}

void add_shape_rows(std::vector<TableRow>& rows, const ModelDescription& model) {
  rows.push_back({"Width", fmt::format("{}, with a vocabulary of {}", full_count(model.hidden_size),
                                       full_count(model.vocabulary))});
  std::string attention = fmt::format("{} heads", model.heads);
  if (model.latent_attention) attention += ", with a compressed cache";
  if (model.kv_heads != model.heads)
    attention += fmt::format(" that share {} for keys and values", model.kv_heads);
  rows.push_back({"Attention", attention});
  if (model.windowed_layers > 0) {
    rows.push_back({"Window", fmt::format("{} tokens, in {} of {} layers", full_count(model.window),
                                          model.windowed_layers, model.layers)});
  }
  if (model.experts > 0) {
    rows.push_back({"Experts", fmt::format("{} of {} for each token; all of them take {}", model.experts_used,
                                           model.experts, format_size(model.expert_bytes))});
  }
  std::string cache = fmt::format("{} a token as {}", format_size(model.kv_bytes_per_token), model.kv_type);
  if (model.context > 0) {
    cache += fmt::format("; {} at the full context of {}", format_size(model.kv_bytes_at_context),
                         full_count(model.context));
  }
  rows.push_back({"KV cache", cache});
}

void add_network_rows(std::vector<TableRow>& rows, const ModelDescription& model) {
  std::vector<std::string> extents;
  extents.reserve(model.input.size());
  for (const std::int64_t extent : model.input) extents.push_back(std::to_string(extent));
  rows.push_back(
      {"A sample", fmt::format("{} values in, {} out", join(extents, " x "), full_count(model.outputs))});
  rows.push_back({"Arithmetic", format_number(static_cast<double>(model.flops_per_sample) / 1e9) +
                                    " GFLOP a sample, forward"});
  rows.push_back(
      {"Activations", format_size(model.activation_bytes_per_sample) + " a sample, if all are kept"});
}

}  // namespace

std::string model_text(const ModelDescription& model, const Terminal& terminal) {
  std::vector<TableRow> rows;
  if (!model.family.empty()) rows.push_back({"Family", printable(model.family)});
  add_weight_rows(rows, model);
  rows.push_back({"Layers", std::to_string(model.layers)});
  if (model.modelled) {
    model.input.empty() ? add_shape_rows(rows, model) : add_network_rows(rows, model);
    rows.push_back({"Executor", model.not_executable.empty()
                                    ? "can run it"
                                    : "cannot run it: " + printable(model.not_executable)});
  }
  if (model.files.size() > 1) rows.push_back({"Files", std::to_string(model.files.size())});
  return terminal.paint(Ink::bold, printable(model.name)) + "\n" + table(rows, {}, 2);
}

std::string models_text(const std::vector<ModelDescription>& models, const Terminal& terminal) {
  std::vector<TableRow> rows;
  rows.reserve(models.size());
  for (const ModelDescription& model : models) {
    rows.push_back({printable(model.name), short_count(model.parameters),
                    model.experts > 0 ? short_count(*model.active_parameters) : "",
                    std::to_string(model.layers), format_size(model.weight_bytes), model.weights,
                    model.input.empty() ? format_size(model.kv_bytes_per_token) : ""});
  }
  return table({"model", "parameters", "active", "layers", "weights", "type", "KV a token"}, std::move(rows),
               "lrrrrlr", terminal);
}

}  // namespace spillcast
