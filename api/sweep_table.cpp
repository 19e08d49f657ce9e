#include <algorithm>
#include <charconv>
#include <cmath>

#include "api/detail/plan_settings.hpp"
#include "api/detail/prediction_value.hpp"
#include "api/sweep.hpp"
#include "api/wording.hpp"
#include "base/text.hpp"
#include "base/value_lists.hpp"

namespace spillcast {
namespace {

using Cell = SweepTable::Cell;

template <class Number>
std::optional<Number> number_in(const std::string& text) {
  Number number{};
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || rest != text.data() + text.size() ||
      !std::isfinite(static_cast<double>(number)))
    return {};
  return number;
}

/// Turns a key's values into cells of one type: integers, numbers or text.
auto cell_maker(const Variation& variation) -> Cell (*)(const std::string&) {
  const auto all = [&](auto parse) {
    return std::ranges::all_of(variation.values,
                               [&](const std::string& text) { return parse(text).has_value(); });
  };
  if (all(number_in<std::int64_t>))
    return [](const std::string& text) { return Cell(number_in<std::int64_t>(text).value()); };
  if (all(number_in<double>))
    return [](const std::string& text) { return Cell(number_in<double>(text).value()); };
  return [](const std::string& text) { return Cell(text); };
}

template <class Number>
Cell cell_of(const std::optional<Number>& number) {
  return number ? Cell(*number) : Cell();
}

Cell cell_of(const std::string& text) {
  return text.empty() ? Cell() : Cell(text);
}

Cell figure_cell(const Prediction& prediction, const std::string& key, double Figure::*member) {
  const Figure* figure = prediction.figure(key);
  if (figure == nullptr) return {};
  const Value value = figure_value(key, figure->*member);
  return value.kind() == Value::Kind::integer ? Cell(value.integer()) : Cell(value.number());
}

Value value_of(const Cell& cell) {
  if (const auto* truth = std::get_if<bool>(&cell)) return *truth;
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return *whole;
  if (const auto* number = std::get_if<double>(&cell)) return *number;
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  return {};
}

std::string csv_text(std::string_view typed) {
  std::string text = printable(typed);
  if (trim(text).find_first_of("=+-@") == 0) text.insert(0, "'");
  // Some spreadsheets split at semicolons, which would start a cell inside this one.
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) {
    if (quoted.back() == ';' && std::string_view("=+-@").find(letter) != std::string_view::npos)
      quoted += '\'';
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

std::string csv_cell(const Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return csv_text(*text);
  return std::holds_alternative<std::monostate>(cell) ? "" : to_json(value_of(cell), 0);
}

Value point_value(const SweepPoint& point, Value vary) {
  Value object = to_value(point.prediction);
  object.set("vary", std::move(vary));
  for (const auto& [key, cell] : {std::pair("error", cell_of(point.error)),
                                  {"plan", cell_of(point.plan)},
                                  {"command", cell_of(point.command)},
                                  {"price", cell_of(point.price)},
                                  {"speed_per_price", cell_of(point.speed_per_price)},
                                  {"rank", cell_of(point.rank)}}) {
    if (!std::holds_alternative<std::monostate>(cell)) object.set(key, value_of(cell));
  }
  if (!point.plan.empty()) object.set("scenario", to_value(whole_scenario({.settings = point.settings})));
  return object;
}

}  // namespace

SweepTable to_table(const Sweep& sweep) {
  SweepTable table{.rows = std::vector<std::vector<Cell>>(sweep.points.size())};
  // A column that no point fills is left out, unless programs may count on it.
  const auto add = [&](const std::string& name, const auto& cell_for, bool always = false) {
    const auto fills = [&](const SweepPoint& point) {
      return !std::holds_alternative<std::monostate>(cell_for(point));
    };
    if (!always && std::ranges::none_of(sweep.points, fills)) return;
    table.columns.push_back(name);
    for (std::size_t row = 0; row < sweep.points.size(); ++row)
      table.rows[row].push_back(cell_for(sweep.points[row]));
  };
  for (std::size_t axis = 0; axis < sweep.vary.size(); ++axis) {
    add(sweep.vary[axis].key, [axis, make = cell_maker(sweep.vary[axis])](const SweepPoint& point) {
      return make(point.values[axis]);
    });
  }
  add("fits", [](const SweepPoint& point) { return Cell(point.prediction.fits); });
  add(
      "bottleneck", [](const SweepPoint& point) { return cell_of(point.prediction.bottleneck); }, true);
  const auto add_figure = [&](const std::string& key, const std::string& suffix, double Figure::*member) {
    add(
        key + suffix, [&](const SweepPoint& point) { return figure_cell(point.prediction, key, member); },
        key == sweep.speed || key == "total_s");
  };
  for (const FigureWording& figure : figure_wordings())
    add_figure(std::string(figure.key), "", &Figure::value);
  add_figure(sweep.speed, "_low", &Figure::low);
  add_figure(sweep.speed, "_high", &Figure::high);
  add("price", [](const SweepPoint& point) { return cell_of(point.price); });
  add("speed_per_price", [](const SweepPoint& point) { return cell_of(point.speed_per_price); });
  add("rank", [](const SweepPoint& point) { return cell_of(point.rank); });
  add("plan", [](const SweepPoint& point) { return cell_of(point.plan); });
  add("command", [](const SweepPoint& point) { return cell_of(point.command); });
  add("verdict", [](const SweepPoint& point) { return Cell(point.prediction.verdict); });
  return table;
}

std::string to_csv(const Sweep& sweep) {
  const SweepTable table = to_table(sweep);
  std::string text;
  const auto add_line = [&](const auto& cells) {
    for (const auto& cell : cells) text += csv_cell(cell) + (&cell == &cells.back() ? '\n' : ',');
  };
  add_line(table.columns);
  for (const std::vector<Cell>& row : table.rows) add_line(row);
  return text;
}

std::string to_json(const Sweep& sweep) {
  Value grid = Value::object();
  std::vector<Cell (*)(const std::string&)> makers;
  makers.reserve(sweep.vary.size());
  for (const Variation& variation : sweep.vary) {
    makers.push_back(cell_maker(variation));
    Value values = Value::list();
    for (const std::string& value : variation.values) values.push(value_of(makers.back()(value)));
    grid.set(variation.key, std::move(values));
  }
  Value points = Value::list();
  for (const SweepPoint& point : sweep.points) {
    Value vary = Value::object();
    for (std::size_t axis = 0; axis < makers.size(); ++axis)
      vary.set(sweep.vary[axis].key, value_of(makers[axis](point.values[axis])));
    points.push(point_value(point, std::move(vary)));
  }
  Value object = Value::object();
  object.set("version", 1)
      .set("subject", sweep.subject)
      .set("vary", std::move(grid))
      .set("speed", sweep.speed);
  object.set("warnings", list_of(sweep.warnings)).set("points", std::move(points));
  return to_json(object);
}

}  // namespace spillcast
