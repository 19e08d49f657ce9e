#pragma once

#include <string>
#include <string_view>

namespace spillcast {

struct RamKind {
  /// "DDR5-5600"
  std::string name;
  double transfers_per_s = 0;
  /// The user named only the generation, and the speed is its commonest.
  bool speed_assumed = false;
};

/// Takes "DDR4-3200", "ddr5 6000 MT/s" and "LPDDR5X". Throws bad input that names `where`.
RamKind parse_ram_kind(std::string_view text, const std::string& where);

/// The share of their peak that a read loop gets from that many channels.
double read_efficiency(int channels);

/// What a read loop gets from that many 64-bit channels.
double ram_read_rate(const RamKind& kind, int channels);

}  // namespace spillcast
