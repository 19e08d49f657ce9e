#pragma once

#include "api/sweep.hpp"

namespace spillcast::gui {

// What the Plan and Sweep pages ask, and what they say. Forms hold text as it was typed; reading one throws
// bad input.

struct PlanForm {
  Goal goal = Goal::latency;
  std::string engine = {};
  std::string margin = {};
  std::string target = {};

  bool operator==(const PlanForm&) const = default;
};

struct SweepForm {
  /// Each is KEY=VALUES.
  std::vector<std::string> vary;
  bool best = false;

  bool operator==(const SweepForm&) const = default;
};

PlanOptions options_of(const PlanForm& form);
SweepOptions options_of(const SweepForm& form);

// The commands that give the same answers, quoted for a shell.
std::string command_of(const std::vector<Setting>& settings, const PlanForm& form);
std::string command_of(const std::vector<Setting>& settings, const SweepForm& form);

/// A key that is often worth varying, and values to start from.
struct Suggestion {
  std::string key;
  std::string values;
};

/// Those that apply to the scenario. The first suits any.
std::vector<Suggestion> suggestions_for(const std::vector<Setting>& settings);

/// One paragraph of what the Plan page says.
struct PlanPassage {
  /// The heading of the passages from here on, if it is new.
  std::string heading = {};
  std::string title = {};
  std::string text = {};
  /// What the plan sets, or the engine's command.
  std::string code = {};
  /// For a plan: what to put on the clipboard, and the scenario of its timeline.
  std::string command = {};
  std::vector<Setting> scenario = {};
  /// For advice or a remedy: the edits that would try it.
  std::vector<Setting> edits = {};
};

/// The plans, in the order of their bars; then what would fit, the advice and the warnings.
std::vector<PlanPassage> passages_of(const PlanResult& result);

}  // namespace spillcast::gui
