#pragma once

#include <string>
#include <string_view>

namespace spillcast {

/// A GPU's name taken apart, so that its many spellings can be compared. A part left unsaid is empty or 0.
struct GpuName {
  /// What is left without the maker and the brand, run together: "4060ti", "a100", "titanrtx".
  std::string model;
  /// "sxm", "pcie" or "nvl".
  std::string form;
  std::string architecture;
  int memory_gib = 0;

  bool operator==(const GpuName&) const = default;
};

GpuName parse_gpu_name(std::string_view name);

}  // namespace spillcast
