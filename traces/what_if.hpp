#pragma once

#include <optional>
#include <string>
#include <vector>

#include "traces/trace_profile.hpp"

namespace spillcast {

// The question and the answer of a replay: see api/replay.hpp.

/// How many times as fast each part is. Below 1 is slower.
struct Speeds {
  /// Copies between the host and a GPU.
  double link = 1;
  /// Kernels, fills and copies within a GPU, but not communication.
  double kernel = 1;
  /// The host's threads, between their waits.
  double host = 1;
  /// Communication kernels and copies between GPUs.
  double network = 1;
  double disk = 1;

  bool operator==(const Speeds&) const = default;
};

/// The default changes nothing. Fixes apply first, then the hardware, then the speeds.
struct WhatIf {
  Speeds speeds = {};
  /// Another GPU and another slot, as `machine.gpu` and `machine.pcie` name them.
  std::string gpu = {};
  std::string pcie = {};
  /// The GPU that the trace was recorded on, where it does not say.
  std::string recorded_on = {};
  /// Findings to take as fixed.
  std::vector<FindingKind> fixes = {};
};

/// Times run from the first GPU activity to the last, or over the whole trace where there is none.
struct Replay {
  double measured_s = 0;
  double replayed_s = 0;
  /// A replay with nothing changed, as a check of the dependencies.
  double unchanged_s = 0;
  /// On another GPU: `replayed_s` if every kernel scaled by the best, and by the worst, ratio of the two
  /// cards.
  std::optional<std::array<double, 2>> range_s;
  /// The shares of `measured_s` that rest on inferred dependencies, and on delays that are kept fixed.
  double inferred_share = 0;
  double fixed_delay_share = 0;
  // Sentences.
  std::vector<std::string> changes;
  std::vector<std::string> not_scaled;
  std::vector<std::string> notes;
  std::map<std::string, std::int64_t> repairs;
};

}  // namespace spillcast
