#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/question.hpp"

namespace spillcast {

/// The weights that have one type.
struct TypeShare {
  std::string type;
  std::int64_t tensors = 0;
  std::int64_t bytes = 0;
};

struct ModelDescription {
  std::string name;
  /// Its `model_type`. Empty if nothing tells it.
  std::string family;
  /// If not, it is described from its files' tensors alone, and cannot be predicted.
  bool modelled = true;
  /// The type or mix: "fp16", "q4_k_m".
  std::string weights;
  std::int64_t parameters = 0;
  /// Less the routed experts that one token skips. Unknown if it has experts and is not modelled.
  std::optional<std::int64_t> active_parameters;
  std::int64_t weight_bytes = 0;
  /// Largest first.
  std::vector<TypeShare> types;
  std::int64_t layers = 0;
  std::vector<std::string> files;

  // The rest is known only if it is modelled.

  /// Of a network that takes samples: [channels, height, width] or [features]. Empty for a language model.
  std::vector<std::int64_t> input;
  /// For one sample: the values that come out, twice the multiply-adds of a forward pass, and the size of all
  /// its intermediate results.
  std::int64_t outputs = 0;
  std::int64_t flops_per_sample = 0;
  std::int64_t activation_bytes_per_sample = 0;

  // Of a language model.

  std::int64_t hidden_size = 0;
  std::int64_t vocabulary = 0;
  /// The positions that it was trained for, or 0 if unknown.
  std::int64_t context = 0;
  std::int64_t heads = 0;
  std::int64_t kv_heads = 0;
  bool latent_attention = false;
  /// The layers that see only the last `window` positions.
  std::int64_t windowed_layers = 0;
  std::int64_t window = 0;
  /// Routed experts in one layer, and how many of them a token uses.
  std::int64_t experts = 0;
  std::int64_t experts_used = 0;
  std::int64_t expert_bytes = 0;
  std::string kv_type;
  /// Over all layers, before any window fills.
  std::int64_t kv_bytes_per_token = 0;
  /// For one sequence of `context` tokens.
  std::int64_t kv_bytes_at_context = 0;
  /// Why spillcast's executor cannot run it, or empty if it can.
  std::string not_executable;

  std::vector<std::string> warnings;
};

/// Uses only the question's `model` keys and `job.image`, and reads only the headers of files. Throws
/// `Error`.
ModelDescription describe_model(const Question& question);

std::string to_json(const ModelDescription& model);

// The rest is not installed.

/// The built-in catalogue, then the user's own.
std::vector<ModelDescription> list_models();
std::string to_json(const std::vector<ModelDescription>& models);

}  // namespace spillcast
