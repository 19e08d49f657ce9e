#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <string>

namespace spillcast {

/// SplitMix64, which is quick enough to keep up with a disk, and the same on every system.
struct SplitMix {
  std::uint64_t state = 0;

  static SplitMix named(const std::string& name) {
    std::uint32_t seed = 0;
    std::seed_seq(name.begin(), name.end()).generate(&seed, &seed + 1);
    return {std::uint64_t{seed} << 32};
  }

  std::uint64_t next() {
    std::uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  /// Uniform over `middle` plus or minus `reach`, four values from each draw.
  void fill(std::span<float> values, float middle, float reach) {
    std::uint64_t bits = 0;
    for (std::size_t index = 0; index < values.size(); ++index, bits >>= 16) {
      if (index % 4 == 0) bits = next();
      values[index] = middle + reach / 32768 * static_cast<std::int16_t>(bits);
    }
  }
};

}  // namespace spillcast
