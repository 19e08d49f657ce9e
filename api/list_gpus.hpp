#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace spillcast {

/// A card of the catalogue. Rates are the data sheet's: dense, and per second.
struct GpuEntry {
  std::string name;
  std::string architecture;
  std::int64_t memory_bytes = 0;
  double memory_bytes_per_s = 0;
  double fp32_flops = 0;
  double fp16_flops = 0;
  /// "4.0 x16", "nvlink-c2c" or "unified".
  std::string pcie;
  double tdp_watts = 0;
  /// Where the figures come from.
  std::string source;
};

/// The built-in cards, then the user's own. Throws `Error` if the user's gpus.csv has a mistake.
std::vector<GpuEntry> list_gpus();

std::string to_json(const std::vector<GpuEntry>& gpus);

}  // namespace spillcast
