#pragma once

#include "sim/forecast/forecast.hpp"

namespace spillcast::planner {

/// A change to one part of a machine.
struct Upgrade {
  /// As in the advice of docs/planning.md: "link", "ram_size", "gpu"...
  std::string subject;
  /// "128 GiB of RAM"
  std::string description;
  std::vector<KeyValue> settings;
  /// What it makes faster, as against larger.
  std::vector<Resource> speeds = {};
};

/// The next step for each part that has one.
std::vector<Upgrade> single_upgrades(const Situation& situation);

/// For each part of the host, steps from the mildest up to what a workstation can have. Those of the parts
/// that cost most come first.
std::vector<std::vector<Upgrade>> host_ladders(const Situation& situation);

/// Cards, and then sets of cards, that have more memory or speed than the machine's. The smallest first.
std::vector<Upgrade> gpu_ladder(const Situation& situation);

/// What was left to a default stays as it was, though the default would follow the new parts. Throws bad
/// input for a machine that cannot be.
Situation upgraded(Situation situation, std::span<const Upgrade> upgrades);

}  // namespace spillcast::planner
