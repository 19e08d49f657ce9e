#pragma once

#include "sim/policies/engines/pytorch.hpp"

namespace spillcast::pytorch {

/// Whole percentages, by tier.
using Percents = ByTier<std::int64_t>;

/// The flags of FlexGen's `flex_opt`.
struct FlexGenOptions {
  explicit FlexGenOptions(const EngineSpec& engine);

  ArgParse args;
  Percents weights{{100, 0, 0}};
  Percents cache{{100, 0, 0}};
  Percents hidden{{100, 0, 0}};
  bool overlap = true;
  bool pin_weights = true;
  /// Attention and the MLP are a stage each.
  bool separate_layers = true;
  bool cpu_attention = false;
};

void prepare_flexgen(Scenario& scenario);
std::vector<std::vector<Change>> flexgen_changes(const EngineRequest& request);
extern const EnginePlanning flexgen_planning;

}  // namespace spillcast::pytorch
