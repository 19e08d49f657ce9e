#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sim/machine/cpu.hpp"

namespace spillcast {

/// One socket's data sheet.
struct CpuSheet {
  std::string name;
  /// Physical, the small ones included.
  int cores = 0;
  int small_cores = 0;
  Isa isa = Isa::avx2;
  /// The width of each of a large core's two vector pipes, which can be half that of its instructions.
  int vector_bits = 0;
  double clock_hz = 0;
  int ram_channels = 0;
  std::string ram_kind;
  /// What the links from its chiplets to the memory controller carry. Empty where they are no limit.
  std::optional<double> read_limit_bytes_per_s;
  /// One thread's memcpy, which its outstanding cache misses and the RAM's latency limit.
  std::optional<double> copy_bytes_per_s;

  /// The share of the nominal arithmetic of `used` that its average core delivers.
  double vector_share(Isa used) const;
};

/// "7950X", "2x EPYC 9115" and "13th Gen Intel(R) Core(TM) i9-13900KF" are all found. Empty for a name that
/// is unknown, or that several CPUs share.
std::optional<CpuSheet> find_cpu(std::string_view name);

}  // namespace spillcast
