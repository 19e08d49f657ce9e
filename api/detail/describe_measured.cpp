#include <fmt/format.h>

#include <algorithm>

#include "api/detail/describe.hpp"
#include "sim/forecast/diagnosis.hpp"

namespace spillcast {
namespace {

bool is_size(std::string_view key) {
  return key.ends_with("_bytes");
}

std::string sentence_for(const MeasuredVerdict& verdict, const Estimate& figure) {
  const std::string range =
      fmt::format("{} to {}", figure_text(verdict.key, figure.low), figure_text(verdict.key, figure.high));
  const std::string measured =
      fmt::format("{} ({})", figure_text(verdict.key, verdict.measured), verdict.key);
  if (verdict.normal) return fmt::format("{} is normal for this hardware: {} is expected.", measured, range);
  const bool above = verdict.measured > figure.value;
  const bool faster = above == verdict.key.ends_with("_per_s");
  const char* direction = is_size(verdict.key) ? (above ? "more" : "less") : (faster ? "faster" : "slower");
  std::string sentence =
      fmt::format("{} is {} than is normal for this hardware: {} is expected.", measured, direction, range);
  if (!verdict.causes.empty() || is_size(verdict.key)) return sentence;
  return sentence +
         " No single fault that was simulated explains it. Check that the flags and the job are the same" +
         (faster ? ", and that no prompt cache or draft model took part." : ".");
}

}  // namespace

MeasuredVerdict judge(const UserFigure& measurement, const Situation& situation, const Forecast& forecast) {
  MeasuredVerdict verdict{measurement.key, measurement.value};
  if (!forecast.fits) {
    verdict.sentence =
        "This job is predicted not to run, so what was measured had more memory or other settings.";
    return verdict;
  }
  const Estimate figure = find_figure(figures_of(situation, forecast), measurement.key, "--measured");
  verdict.normal = figure.low <= measurement.value && measurement.value <= figure.high;
  if (!verdict.normal && !is_size(measurement.key)) {
    for (const auto& [name, description, check, value] :
         explanations_for(situation, forecast, measurement.key, measurement.value)) {
      verdict.causes.push_back({name, description, check, value});
    }
  }
  verdict.sentence = sentence_for(verdict, figure);
  return verdict;
}

}  // namespace spillcast
