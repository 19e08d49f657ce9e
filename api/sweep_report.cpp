#include "api/sweep_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "api/detail/sweep_summary.hpp"
#include "api/wording.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace spillcast {
namespace {

std::string file_title(const std::string& path) {
  std::string name = path.substr(path.rfind('/', path.size() - 2) + 1);
  if (name.ends_with(".toml") || name.ends_with(".json")) name.resize(name.rfind('.'));
  return name;
}

/// Rivals stay together, in the order in which their jobs first come.
std::vector<SweepReport::Row> ordered_rows(const Sweep& sweep) {
  std::vector<SweepReport::Row> rows(sweep.points.size());
  std::vector<std::pair<std::size_t, std::int64_t>> order(rows.size());
  std::map<std::vector<std::string>, std::size_t> jobs;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const SweepPoint& point = sweep.points[index];
    rows[index].point = index;
    order[index] = {jobs.emplace(job_at(sweep, point), index).first->second,
                    point.rank.value_or(max_sweep_points + (point.prediction.fits ? 1 : 2))};
  }
  if (std::ranges::any_of(sweep.points, [](const SweepPoint& point) { return point.rank.has_value(); })) {
    std::ranges::stable_sort(rows, {}, [&](const SweepReport::Row& row) { return order[row.point]; });
  }
  return rows;
}

std::string name_of_point(const Sweep& sweep, const SweepPoint& point) {
  std::vector<std::string> parts;
  parts.reserve(sweep.vary.size());
  for (std::size_t axis = 0; axis < sweep.vary.size(); ++axis) {
    parts.push_back(sweep.vary[axis].key + " = " + short_value(sweep.vary[axis], point.values[axis]));
  }
  return join(parts, ", ");
}

std::vector<std::string> findings_of(const Sweep& sweep) {
  const std::vector<SweepPoint>& points = sweep.points;
  const auto fitting =
      std::ranges::count_if(points, [](const SweepPoint& point) { return point.prediction.fits; });
  if (fitting == 0) return {"No point fits. `spillcast plan` says what would."};
  const std::string_view unit = figure_wording(sweep.speed).unit;
  const SweepPoint& fastest = *std::ranges::max_element(
      points, {}, [&](const SweepPoint& point) { return value_at(point, sweep.speed); });
  std::vector<std::string> findings;
  if (const Figure* speed = fastest.prediction.figure(sweep.speed)) {
    findings.push_back(fmt::format("Fastest: {}, at {} {} (likely {} to {}).", name_of_point(sweep, fastest),
                                   format_number(speed->value), unit, format_number(speed->low),
                                   format_number(speed->high)));
  }
  const SweepPoint& thriftiest = *std::ranges::max_element(points, {}, &SweepPoint::speed_per_price);
  if (thriftiest.rank && thriftiest.speed_per_price) {
    findings.push_back(fmt::format(
        "Most for the money: {}, at {} {} per {} of price.", name_of_point(sweep, thriftiest),
        format_number(*thriftiest.speed_per_price * price_unit), unit, format_number(price_unit)));
  }
  if (const auto others = std::ssize(points) - fitting; others > 0) {
    findings.push_back(
        fmt::format("{} of {} points {} not fit.", others, points.size(), others == 1 ? "does" : "do"));
  }
  return findings;
}

std::vector<std::string> usual_assumptions(const std::vector<SweepPoint>& points) {
  std::map<std::string_view, std::size_t> counts;
  std::vector<std::string> usual;
  for (const SweepPoint& point : points) {
    for (const std::string& sentence : point.prediction.assumptions) {
      if (++counts[sentence] == (points.size() + 1) / 2) usual.push_back(sentence);
    }
  }
  return usual;
}

}  // namespace

std::string short_value(const Variation& variation, const std::string& value) {
  if ((variation.key != "machine" && variation.key != "model.name") || value.starts_with('{')) return value;
  const std::string title = file_title(value);
  return std::ranges::count(variation.values, title, file_title) == 1 ? title : value;
}

SweepReport report_of(const Sweep& sweep) {
  SweepReport report{.rows = ordered_rows(sweep),
                     .findings = findings_of(sweep),
                     .assumptions = usual_assumptions(sweep.points)};
  const auto add = [&](SweepReport::Column column,
                       const std::function<std::string(const SweepPoint&)>& cell_for) {
    if (std::ranges::all_of(sweep.points, [&](const SweepPoint& point) { return cell_for(point).empty(); }))
      return;
    report.columns.push_back(std::move(column));
    for (SweepReport::Row& row : report.rows) row.cells.push_back(cell_for(sweep.points[row.point]));
  };
  add({"Rank", "", true},
      [](const SweepPoint& point) { return point.rank ? std::to_string(*point.rank) : ""; });
  for (std::size_t axis = 0; axis < sweep.vary.size(); ++axis) {
    add({sweep.vary[axis].key},
        [&](const SweepPoint& point) { return short_value(sweep.vary[axis], point.values[axis]); });
  }
  const bool decodes = std::ranges::any_of(
      sweep.points, [](const SweepPoint& point) { return value_at(point, "first_token_s") > 0; });
  for (const std::string& key :
       {sweep.speed,
        std::string(sweep.speed == "decode_tokens_per_s" ? "tokens_per_s" : "decode_tokens_per_s"),
        std::string(decodes ? "first_token_s" : "total_s")}) {
    const FigureWording& figure = figure_wording(key);
    const bool is_time = figure.unit == "s";
    add({std::string(figure.label), is_time ? "" : std::string(figure.unit), true},
        [&](const SweepPoint& point) {
          const double value = value_at(point, key);
          return value == 0 ? "" : is_time ? format_duration(value) : format_number(value);
        });
  }
  if (std::ranges::any_of(sweep.points, [](const SweepPoint& point) { return point.rank.has_value(); })) {
    add({"Price", "", true},
        [](const SweepPoint& point) { return point.price ? format_number(*point.price) : ""; });
    add({"Speed", "per " + format_number(price_unit), true}, [](const SweepPoint& point) {
      return point.speed_per_price ? format_number(*point.speed_per_price * price_unit) : "";
    });
  }
  const bool planned =
      std::ranges::any_of(sweep.points, [](const SweepPoint& point) { return !point.plan.empty(); });
  const auto limit = [](const SweepPoint& point) { return bottleneck_name(point.prediction.bottleneck); };
  if (planned) add({"Limited by"}, limit);
  add({planned ? "Plan" : "Limited by"}, [&](const SweepPoint& point) {
    return !point.prediction.fits ? point.prediction.verdict : planned ? point.plan : limit(point);
  });
  return report;
}

}  // namespace spillcast
