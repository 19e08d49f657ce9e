#pragma once

#include <array>
#include <string_view>

namespace spillcast {

/// What outside engines cost beyond the data sheets. The values here are priors, from what the work consists
/// of. A machine carries its own copy, so a fit can vary them.
struct EngineConstants {
  // Programs written in Python, on PyTorch.
  double python_operator_s = 10e-6;
  double next_token_s = 1e-3;
  double module_hook_s = 100e-6;
  double reallocate_s = 300e-6;
  double partition_s = 400e-6;
};

/// What a machine is built with.
EngineConstants fitted_engine_constants();

struct EngineConstant {
  std::string_view name;
  double EngineConstants::*member;
  /// What physics allows.
  double lowest;
  double highest;
  std::string_view meaning;

  constexpr double prior() const { return EngineConstants{}.*member; }
};

inline constexpr std::array engine_constant_table{
    // Programs written in Python, on PyTorch.
    EngineConstant{"python_operator_s", &EngineConstants::python_operator_s, 4e-6, 30e-6,
                   "Calling one PyTorch operator from Python, its launch included"},
    EngineConstant{"next_token_s", &EngineConstants::next_token_s, 0.2e-3, 4e-3,
                   "A generation loop's work between two passes"},
    EngineConstant{"module_hook_s", &EngineConstants::module_hook_s, 20e-6, 500e-6,
                   "accelerate's hooks around one module"},
    EngineConstant{"reallocate_s", &EngineConstants::reallocate_s, 50e-6, 2e-3,
                   "Freeing and allocating one tensor through the driver"},
    EngineConstant{"partition_s", &EngineConstants::partition_s, 100e-6, 2e-3,
                   "DeepSpeed's book-keeping to fetch and release one module"},
};

static_assert(sizeof(EngineConstants) == engine_constant_table.size() * sizeof(double),
              "list every constant");

}  // namespace spillcast
