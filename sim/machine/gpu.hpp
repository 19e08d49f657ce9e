#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"

namespace spillcast {

/// The first compute capability of each generation.
namespace generation {
inline constexpr int pascal = 60;
inline constexpr int volta = 70;
inline constexpr int turing = 75;
inline constexpr int ampere = 80;
inline constexpr int ampere_graphics = 86;
inline constexpr int ada = 89;
inline constexpr int hopper = 90;
inline constexpr int blackwell_graphics = 120;
}  // namespace generation

/// A data sheet. Arithmetic rates are dense, per second, and 0 where there is no such unit.
struct Gpu {
  std::string name;
  std::string architecture;
  /// 89 for 8.9.
  int compute_capability = 0;
  int sms = 0;
  double boost_clock_hz = 0;
  Bytes memory_bytes = 0;
  double memory_bytes_per_s = 0;
  Bytes l2_bytes = 0;
  double fp32_flops = 0;
  double fp16_flops = 0;
  double fp16_acc16_flops = 0;
  double tf32_flops = 0;
  double int8_ops = 0;
  /// "4.0 x16", "nvlink-c2c" or "unified".
  std::string pcie;
  double nvlink_bytes_per_s = 0;
  double tdp_watts = 0;
  /// Check bits share the memory bus with the data, as on data-centre cards with GDDR5 or GDDR6.
  bool inline_ecc = false;
  /// Where the figures come from.
  std::string source;
};

/// The built-in cards, and the user's own.
std::vector<Gpu> gpu_catalogue();

/// "NVIDIA GeForce RTX 4090", "4090" and "rtx-4090" are one card. Throws bad input that names `where` and
/// the nearest names, or the variants of a name such as "a100".
Gpu find_gpu(std::string_view name, const std::string& where);

}  // namespace spillcast
