#pragma once

#include <string>
#include <string_view>

#include "sim/machine/machine.hpp"

namespace spillcast {

/// A pageable copy is staged in chunks, and the link idles while the first fills: published pageable rates
/// reach at most about 0.9 of the pinned ones.
inline constexpr double staged_link_share = 0.9;

/// How a GPU is attached.
struct Slot {
  enum class Kind : std::uint8_t { pcie, nvlink_c2c, unified };

  Kind kind = Kind::pcie;
  int generation = 0;
  int lanes = 0;

  bool operator==(const Slot&) const = default;
};

/// Takes "4.0 x16", "gen4 x8", "PCIe 4 x16", "nvlink-c2c" and "unified". A generation or width that is left
/// out is 0. Throws bad input that names `where`.
Slot parse_slot(std::string_view text, const std::string& where);

/// What a card gets in a slot: the lower generation and the fewer lanes, and its own where the slot has 0.
Slot negotiate(const Slot& card, const Slot& slot);

Link make_link(const Slot& slot);

}  // namespace spillcast
