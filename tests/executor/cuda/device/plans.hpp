#pragma once

#include "executor/devices/cuda_plugin.hpp"
#include "tests/executor/contract/contract.hpp"

namespace spillcast {

inline constexpr const char* cuda_machine = "machine.device=cuda machine.gpu=rtx-4090";

/// Every kind of host memory, and every kind of work beside the GPU's.
inline DeviceUnderTest cuda_under_test(std::string name, decltype(DeviceUnderTest::open) open) {
  const std::string spilled = "plan.weights=ram plan.kv=ram plan.host_memory=";
  return {.name = std::move(name),
          .machine = cuda_machine,
          .plans = {spilled + "pinned plan.activations=ram", spilled + "pageable plan.activations=ram",
                    spilled + "mmap", spilled + "registered", spilled + "swap"},
          .open = std::move(open),
          // bf16 keeps 8 bits, so each product's input is off by up to 0.4%, and logits reach about 10.
          .tolerance = 0.1F,
          .inexact_plans = {spilled + "managed", spilled + "managed plan.prefetch=0", spilled + "zero-copy",
                            "plan.weights={gpu=0.5,ram=0.5} plan.spilled_compute=cpu",
                            "plan.weights=ram plan.spilled_compute=cpu plan.host_memory=mmap",
                            "plan.weights=disk plan.kv=ram plan.attention_compute=cpu"}};
}

}  // namespace spillcast
