#include "api/detail/sweep_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"

namespace spillcast {
namespace {

constexpr std::size_t most_warnings = 8;

std::string usual_speed(const std::vector<SweepPoint>& points) {
  for (const char* key : {"tokens_per_s", "prefill_tokens_per_s", "samples_per_s"}) {
    if (std::ranges::any_of(points, [&](const SweepPoint& point) { return value_at(point, key) > 0; }))
      return key;
  }
  return "tokens_per_s";
}

/// Empty unless every point that has a scenario gives the key one value.
std::string common_value(const std::vector<SweepPoint>& points, std::string_view key) {
  std::optional<std::string> common;
  for (const SweepPoint& point : points) {
    if (point.settings.empty()) continue;
    const auto setting = std::ranges::find(point.settings, key, &Setting::key);
    if (setting == point.settings.end() || (common && *common != setting->value)) return "";
    common = setting->value;
  }
  return common.value_or("");
}

std::string common_subject(const Sweep& sweep) {
  constexpr std::array<std::pair<const char*, const char*>, 11> phrases{{{"model.name", "{}"},
                                                                         {"model.weights", "{}"},
                                                                         {"engine.name", "{}"},
                                                                         {"machine.gpu", "GPU {}"},
                                                                         {"machine.ram", "{} of RAM"},
                                                                         {"machine.budget", "a budget of {}"},
                                                                         {"job.kind", "{}"},
                                                                         {"job.batch", "batch {}"},
                                                                         {"job.prompt", "prompt {}"},
                                                                         {"job.output", "output {}"},
                                                                         {"job.sequence", "sequence {}"}}};
  std::vector<std::string> parts;
  for (const auto& [key, phrase] : phrases) {
    const std::string value = common_value(sweep.points, key);
    // A model's folder is of little interest.
    if (!value.empty())
      parts.push_back(
          fmt::format(fmt::runtime(phrase), value.substr(value.rfind('/', value.size() - 2) + 1)));
  }
  return join(parts, ", ");
}

void rank_machines(Sweep& sweep) {
  const auto tells_machines = [](const Variation& variation) {
    return variation.key == "machine" || variation.key == "machine.price";
  };
  if (std::ranges::none_of(sweep.vary, tells_machines)) return;
  const bool priced =
      std::ranges::any_of(sweep.points, [](const SweepPoint& point) { return point.price.has_value(); });
  std::map<std::vector<std::string>, std::vector<SweepPoint*>> by_job;
  bool some_lack_a_price = false;
  for (SweepPoint& point : sweep.points) {
    if (!point.prediction.fits) continue;
    some_lack_a_price |= priced && !point.price;
    if (priced && !point.price) continue;
    by_job[job_at(sweep, point)].push_back(&point);
  }
  const auto merit = [&](const SweepPoint* point) {
    return point->speed_per_price.value_or(value_at(*point, sweep.speed));
  };
  for (auto& [job, rivals] : by_job) {
    std::ranges::stable_sort(rivals, std::greater{}, merit);
    for (std::int64_t place = 0; place < std::ssize(rivals); ++place) rivals[place]->rank = place + 1;
  }
  if (some_lack_a_price) sweep.warnings.emplace_back("a machine with no machine.price is not ranked");
}

/// A host that is left to its defaults grows with its RAM, which would pass for a gain from the RAM's size.
void warn_of_changing_host(Sweep& sweep) {
  const auto varies_host = [](const Variation& variation) {
    const std::string& key = variation.key;
    return key == "machine" || key.starts_with("machine.ram_") || key.starts_with("machine.cpu");
  };
  if (std::ranges::count(sweep.vary, "machine.ram", &Variation::key) == 0 ||
      std::ranges::any_of(sweep.vary, varies_host))
    return;
  for (const std::string_view key : {"(machine.ram_kind).", "(machine.cpu_cores)."}) {
    std::set<std::string_view> defaults;
    for (const SweepPoint& point : sweep.points) {
      for (const std::string& sentence : point.prediction.assumptions) {
        if (sentence.ends_with(key)) defaults.insert(sentence);
      }
    }
    if (defaults.size() <= 1) continue;
    sweep.warnings.emplace_back(
        "the default CPU and RAM speed change with machine.ram. To compare sizes alone, set machine.cpu, "
        "machine.ram_kind and machine.ram_channels");
    return;
  }
}

void gather_warnings(Sweep& sweep) {
  std::set<std::string_view> seen;
  for (const SweepPoint& point : sweep.points) {
    for (const std::string& warning : point.prediction.warnings) {
      if (seen.insert(warning).second && seen.size() <= most_warnings) sweep.warnings.push_back(warning);
    }
  }
  if (seen.size() > most_warnings) {
    sweep.warnings.push_back(
        fmt::format("{} more warnings are with their points, in the JSON", seen.size() - most_warnings));
  }
  const auto failed = [](const SweepPoint& point) { return !point.error.empty(); };
  if (const auto count = std::ranges::count_if(sweep.points, failed); count > 0) {
    sweep.warnings.push_back(fmt::format("{} of the points could not be predicted. The first: {}", count,
                                         std::ranges::find_if(sweep.points, failed)->error));
  }
}

}  // namespace

double value_at(const SweepPoint& point, const std::string& key) {
  const Figure* figure = point.prediction.figure(key);
  return figure == nullptr ? 0 : figure->value;
}

std::vector<std::string> job_at(const Sweep& sweep, const SweepPoint& point) {
  std::vector<std::string> job;
  for (std::size_t axis = 0; axis < sweep.vary.size(); ++axis) {
    if (!sweep.vary[axis].key.starts_with("machine")) job.push_back(point.values[axis]);
  }
  return job;
}

void summarise(Sweep& sweep) {
  sweep.subject = common_subject(sweep);
  const auto has_speed = [&](const SweepPoint& point) { return value_at(point, sweep.speed) > 0; };
  if (std::ranges::none_of(sweep.points, has_speed)) sweep.speed = usual_speed(sweep.points);
  for (SweepPoint& point : sweep.points) {
    if (point.price && point.prediction.fits)
      point.speed_per_price = value_at(point, sweep.speed) / *point.price;
  }
  rank_machines(sweep);
  warn_of_changing_host(sweep);
  gather_warnings(sweep);
}

}  // namespace spillcast
