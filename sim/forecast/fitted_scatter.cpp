// Written by scripts/fit_engines.py, from residuals on machines that were held out of the fit.

#include "sim/forecast/ranges.hpp"

namespace spillcast {

const Scatter& fitted_scatter() {
  static constexpr Scatter scatter{
      .time = {{0.168, 0.168, 0.147, 0.168, 0.269, 0.157, 0.156, 0.168}},
      .memory = 0.134,
      .one_machine = 0.229,
      .unvalidated = 0.287,
  };
  return scatter;
}

std::span<const Evidence> fitted_evidence() {
  static const std::vector<Evidence> evidence{
      {"accelerate", 4, 1},  {"deepspeed", 31, 6}, {"flexgen", 48, 3},   {"ik_llama.cpp", 32, 8},
      {"llama.cpp", 48, 13}, {"plan", 1, 1},       {"training", 35, 12}, {"vllm", 2, 1},
  };
  return evidence;
}

}  // namespace spillcast
