#include "sim/machine/link.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

namespace spillcast {
namespace {

/// The share of the line that carries data. A packet spends 20 bytes on framing, header and checksum, or 24
/// with a 64-bit address or an end-to-end checksum (PCI Express base specification).
constexpr double packets(double payload_bytes, double overhead_bytes) {
  return payload_bytes / (payload_bytes + overhead_bytes);
}

struct Generation {
  double transfers_per_s;
  double line_coding;
  double h2d_packets;
  double d2h_packets;
  double duplex_share;
};

// Packet sizes are those that explain published pinned copies at x16: 12.1 GB/s in and 13.1 out on 3.0, whose
// hosts answer reads a cache line at a time (microsoft/superbenchmark); 26.2 and 26.8 on 4.0
// (NVIDIA/nvbandwidth#15); 56.4 and 57.3 on 5.0 (tinygrad/open-gpu-kernel-modules#29).
// With both directions busy, 4.0 fell from 26 to 19 GB/s (nvbandwidth's README) and 5.0 from 56.4 to 50.9.
// Older generations, for which no figure was found, take that of 4.0.
constexpr std::array<Generation, 5> generations{{
    {2.5e9, 8.0 / 10, packets(64, 20), packets(128, 24), 0.73},
    {5e9, 8.0 / 10, packets(64, 20), packets(128, 24), 0.73},
    {8e9, 128.0 / 130, packets(64, 20), packets(128, 24), 0.73},
    {16e9, 128.0 / 130, packets(128, 24), packets(128, 24), 0.73},
    {32e9, 128.0 / 130, packets(256, 24), packets(256, 24), 0.90},
}};

/// Queued copies of 1,000 bytes run at 0.4 GB/s, so each takes 2.5 us (microsoft/superbenchmark).
constexpr double copy_latency_s = 2.5e-6;

// nvbandwidth on GH200 (346 GB/s in; NVIDIA/nvbandwidth#23) and GB300 (359 in, 377 out, and 175 in while both
// run; stas00/ml-engineering).
constexpr double c2c_h2d_bytes_per_s = 352e9;
constexpr double c2c_d2h_bytes_per_s = 377e9;
constexpr double c2c_duplex_share = 0.49;

bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// 0 where no number follows.
int take_number(std::string_view& text) {
  int number = 0;
  const char* rest = std::from_chars(text.begin(), text.end(), number).ptr;
  if (number > 0) text.remove_prefix(rest - text.begin());
  return number;
}

int lower_of(int card, int slot) {
  return slot == 0 ? card : std::min(card, slot);
}

}  // namespace

Slot parse_slot(std::string_view text, const std::string& where) {
  std::string plain = lower_case(text);
  std::erase_if(plain, [](char letter) { return letter == ' ' || letter == '-' || letter == '_'; });
  if (plain == "unified") return {Slot::Kind::unified};
  if (plain == "nvlinkc2c" || plain == "c2c") return {Slot::Kind::nvlink_c2c};

  std::string_view rest = plain;
  if (!skip(rest, "pciexpress")) skip(rest, "pcie");
  skip(rest, "gen");
  Slot slot;
  slot.generation = take_number(rest);
  skip(rest, ".0");
  const bool has_width = skip(rest, "x") || skip(rest, "×");
  if (has_width) slot.lanes = take_number(rest);
  const bool width_exists = slot.lanes <= 16 && std::has_single_bit(static_cast<unsigned>(slot.lanes));
  if (!rest.empty() || slot.generation > std::ssize(generations) ||
      (has_width ? !width_exists : slot.generation == 0)) {
    throw bad_input(where, "unknown link " + in_quotes(text),
                    "Give a PCIe generation from 1 to 5 and a width of 1, 2, 4, 8 or 16, as in \"4.0 x16\", "
                    "or \"nvlink-c2c\" or \"unified\".");
  }
  return slot;
}

Slot negotiate(const Slot& card, const Slot& slot) {
  if (card.kind == Slot::Kind::unified) return card;
  if (slot.kind != Slot::Kind::pcie) return slot;
  const Slot limit = card.kind == Slot::Kind::pcie ? card : Slot{Slot::Kind::pcie, generations.size(), 16};
  return {Slot::Kind::pcie, lower_of(limit.generation, slot.generation), lower_of(limit.lanes, slot.lanes)};
}

Link make_link(const Slot& slot) {
  if (slot.kind == Slot::Kind::unified) return {.name = "unified memory", .unified = true};
  if (slot.kind == Slot::Kind::nvlink_c2c) {
    return {"NVLink-C2C", false, c2c_h2d_bytes_per_s, c2c_d2h_bytes_per_s, c2c_duplex_share, copy_latency_s};
  }
  const Generation& generation = generations.at(slot.generation - 1);
  const double line_bytes_per_s = generation.transfers_per_s * generation.line_coding * slot.lanes / 8;
  return {.name = fmt::format("PCIe {}.0 x{}", slot.generation, slot.lanes),
          .h2d_bytes_per_s = line_bytes_per_s * generation.h2d_packets,
          .d2h_bytes_per_s = line_bytes_per_s * generation.d2h_packets,
          .duplex_share = generation.duplex_share,
          .latency_s = copy_latency_s};
}

}  // namespace spillcast
