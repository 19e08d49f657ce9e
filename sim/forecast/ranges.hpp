#pragma once

#include "sim/forecast/forecast.hpp"

namespace spillcast {

/// How far predictions for unseen machines fall from published runs. Each is a natural logarithm of a ratio.
struct Scatter {
  /// Four residuals in five are smaller, for time spent on that resource.
  ResourceSeconds time;
  /// The same for an engine's peak memory.
  double memory = 0;
  /// The least for an engine with runs from only one machine: nine in ten of all residuals are smaller.
  double one_machine = 0;
  /// The least for an engine with no runs: nineteen in twenty are smaller.
  double unvalidated = 0;
};

/// The published runs that an engine was scored on.
struct Evidence {
  std::string_view engine;
  int rows = 0;
  int machines = 0;
};

// Both are written by scripts/fit_engines.py.
const Scatter& fitted_scatter();
std::span<const Evidence> fitted_evidence();

/// Empty for a plan.
std::string_view engine_name(const Scenario& scenario);
Evidence evidence_for(const Scenario& scenario);

/// The factor by which the time of `account` could be longer or shorter.
double spread_of(const Account& account, const Situation& situation, const Scatter& scatter);

/// What the ranges rest on, in a sentence.
std::string range_basis(const Situation& situation);

struct MissingFact {
  /// The scenario key that would state it.
  std::string key;
  std::string sentence;
};

/// The one fact that would narrow the range of the whole job most.
MissingFact most_useful_fact(const Situation& situation, const Account& total);

}  // namespace spillcast
