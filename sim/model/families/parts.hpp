#pragma once

#include "sim/model/architecture.hpp"
#include "sim/model/config.hpp"

/// What the families' descriptions are put together from.
namespace spillcast::families {

/// What a family's class in transformers assumes where its configuration is silent. A size of 0 is required,
/// or follows from the others.
struct Defaults {
  std::int64_t vocabulary = 0;
  std::int64_t context = 0;
  std::int64_t heads = 0;
  std::int64_t kv_heads = 0;
  std::int64_t head_columns = 0;
  double epsilon = 1e-5;
  double rope_theta = 10000;
  Activation activation = Activation::silu;
  bool tied = false;
};

/// RMS norms, rotary positions and a gated feed-forward part, under Llama's module names.
Architecture llama_like(const Config& config, const Defaults& defaults);
/// Layer norms, a bias in every product, no gate, and as yet no positions.
Architecture gpt_like(const Config& config, const Defaults& defaults);

/// Turns the first `columns` of each head, with the configuration's base and scaling.
void use_rotary(Architecture& model, const Config& config, std::int64_t columns, double default_theta);
/// The share of a head's columns that turn.
double rotary_share(const Config& config, double fallback);

/// Routes the blocks from `first` on.
void use_experts(Architecture& model, const Config& config, std::int64_t first = 0);
/// Keeps routing only in the last block of each `period`.
void route_every(Architecture& model, std::int64_t period);

/// Gives `window` to the blocks that `layer_types` names. With no such list, gives it to those from `first`
/// on, except the last of each `full_period`.
void use_windows(Architecture& model, const Config& config, std::int64_t window, std::int64_t full_period = 0,
                 std::int64_t first = 0);

void rename_modules(Architecture& model, const ModuleNames& names);

}  // namespace spillcast::families
