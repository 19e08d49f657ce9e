#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sim/forecast/ranges.hpp"

namespace spillcast {

/// A figure of docs/scenario.md, with a range meant to hold the real one four times out of five.
struct Estimate {
  std::string_view key;
  double value = 0;
  double low = 0;
  double high = 0;
};

/// The times of a job's phases, measured or predicted, as the figures that follow from them.
/// `spreads[i]` is the factor by which phase i could be slower or faster.
std::vector<Estimate> speed_figures(const Job& job, const Schedule& schedule, std::span<const double> seconds,
                                    std::span<const double> spreads);

/// Every figure that applies but `max_context`, which takes a search.
std::vector<Estimate> figures_of(const Situation& situation, const Forecast& forecast,
                                 const Scatter& scatter = fitted_scatter());

/// Throws bad input that names `where` and lists the keys.
const Estimate& find_figure(const std::vector<Estimate>& figures, std::string_view key,
                            const std::string& where);

/// The phase that a figure is about, or the whole job.
Account account_behind(std::string_view key, const Forecast& forecast);

/// The resource that holds most of the critical path.
Resource bottleneck_of(const Account& account);

/// Whether a default that bears on `aspect` had a say in the forecast.
bool mattered(Aspect aspect, const Situation& situation, const Forecast& forecast);

}  // namespace spillcast
