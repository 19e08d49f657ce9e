#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/text.hpp"
#include "base/value_lists.hpp"
#include "sim/here/here.hpp"

namespace spillcast {
namespace {

/// A figure that is unknown is 0.
struct Card {
  std::string name;
  double total_mib = 0;
  double used_mib = 0;
  double generation = 0;
  double lanes = 0;
};

std::vector<Card> listed_cards(std::string_view listing) {
  std::vector<Card> cards;
  for (const std::string_view line : split(listing, '\n')) {
    const std::vector<std::string_view> cells = split(line, ',');
    if (cells.size() != 5) continue;
    cards.push_back({std::string(trim(cells[0])), leading_number(cells[1]), leading_number(cells[2]),
                     leading_number(cells[3]), leading_number(cells[4])});
  }
  return cards;
}

/// 8 GT/s is generation 3, and each later one doubles it. The slot is the device above the card.
double generation_of(const System& system, const std::string& device) {
  const double card = leading_number(system.read(device + "/max_link_speed"));
  const double slot = leading_number(system.read(device + "/../max_link_speed"));
  const double speed = slot > 0 ? std::min(card, slot) : card;
  return speed > 0 ? std::round(std::log2(speed)) : 0;
}

std::vector<Card> driver_cards(const System& system) {
  std::vector<Card> cards;
  for (const std::string& address : system.names_in("/proc/driver/nvidia/gpus")) {
    const std::string name =
        value_in(system.read("/proc/driver/nvidia/gpus/" + address + "/information"), "Model");
    const std::string device = "/sys/bus/pci/devices/" + address;
    if (name.empty()) continue;
    cards.push_back({.name = name,
                     .generation = generation_of(system, device),
                     .lanes = leading_number(system.read(device + "/current_link_width"))});
  }
  return cards;
}

void warn_of_unnamed_gpus(const System& system, Detection& found) {
  for (const std::string& address : system.names_in("/sys/bus/pci/devices")) {
    const std::string device = "/sys/bus/pci/devices/" + address;
    if (!system.read(device + "/class").starts_with("0x03")) continue;  // display controllers
    const std::string vendor = system.read(device + "/vendor");
    if (vendor == "0x10de") {
      found.warnings.push_back("--here: no driver names the NVIDIA GPU at " + address +
                               ". Name it with --gpu.");
    } else if (vendor == "0x1002") {
      found.warnings.push_back("--here: the AMD GPU at " + address +
                               " is left out: only NVIDIA's are modelled.");
    }
  }
}

/// Some cards are sold with two sizes of memory under one name.
std::optional<Gpu> sheet_of(const Card& card) {
  for (const std::string& name : {card.name, fmt::format("{} {:.0f}GB", card.name, card.total_mib / 1024)}) {
    try {
      return find_gpu(name, "");
    } catch (const Error&) {
      continue;
    }
  }
  return {};
}

/// Such as one that only drives a display. If no card is known they all stay, for the error to show.
void drop_unknown(std::vector<Card>& cards, Detection& found) {
  if (cards.size() == 1 ||
      std::ranges::none_of(cards, [](const Card& card) { return sheet_of(card).has_value(); }))
    return;
  std::erase_if(cards, [&](const Card& card) {
    if (sheet_of(card)) return false;
    found.warnings.push_back(
        "--here: " + in_quotes(card.name) +
        " is not in the catalogue of GPUs, and is left out. The others are numbered without it.");
    return true;
  });
}

std::string listed(const std::vector<std::string>& names) {
  return names.size() == 1 ? names.front() : to_json(list_of(names), 0);
}

}  // namespace

void detect_gpus(const System& system, Detection& found) {
  std::vector<Card> cards = listed_cards(system.gpu_listing);
  if (cards.empty()) cards = driver_cards(system);
  if (cards.empty()) {
    found.add("gpu", "none");
    warn_of_unnamed_gpus(system, found);
    return;
  }
  drop_unknown(cards, found);
  std::vector<std::string> names;
  std::vector<std::string> links;
  for (const Card& card : cards) {
    const Gpu gpu = sheet_of(card).value_or(Gpu{card.name});
    names.push_back(gpu.name);
    const bool in_slot = gpu.pcie != "unified" && gpu.pcie != "nvlink-c2c";
    if (in_slot && card.generation >= 3 && card.lanes > 0) {
      links.push_back(fmt::format("{}.0 x{}", card.generation, card.lanes));
    }
  }
  found.add("gpu", listed(names));
  if (links.size() == cards.size()) found.add("pcie", listed(links), "gpu");
  // These two keys hold for every GPU.
  const auto [smallest, largest] = std::ranges::minmax(cards, {}, &Card::total_mib);
  if (smallest.total_mib == 0) return;
  if (smallest.total_mib == largest.total_mib)
    found.add("gpu_memory", fmt::format("{} MiB", largest.total_mib), "gpu");
  const auto [idlest, busiest] = std::ranges::minmax(cards, {}, &Card::used_mib);
  found.add("gpu_used", fmt::format("{} MiB", busiest.used_mib), "gpu");
  constexpr double negligible_mib = 128;
  if (busiest.used_mib - idlest.used_mib > negligible_mib) {
    found.warnings.push_back(
        fmt::format("--here: other programs hold {} to {} MiB of the GPUs. The most is taken for each, "
                    "unless you set machine.gpu_used.",
                    idlest.used_mib, busiest.used_mib));
  }
}

}  // namespace spillcast
