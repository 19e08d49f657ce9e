#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "api/detail/quantity.hpp"
#include "api/sweep.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace spillcast {
namespace {

constexpr const char* range_forms =
    "Write FROM..TO:STEP or FROM..TO:xFACTOR, as in 16GiB..128GiB:16GiB or 1..64:x2.";

/// In an engine's flags, as in `-ts 1,1`, a comma ends a value only before the next flag or quote.
bool ends_value(std::string_view rest, bool holds_flags) {
  return !holds_flags || trim(rest).substr(0, 1).find_first_of("-\"'") == 0;
}

/// Splits at the commas that are outside brackets and quotes, and have no backslash.
std::vector<std::string> split_values(std::string_view text, bool holds_flags, const std::string& where) {
  std::vector<std::string> values(1);
  int depth = 0;
  char quote = 0;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char letter = text[index];
    const bool starts_word = values.back().empty() ||
                             std::string_view(" =[{,:").find(values.back().back()) != std::string_view::npos;
    if (quote != 0) {
      if (letter == quote) quote = 0;
    } else if (text.substr(index, 2) == "\\,") {
      ++index;
    } else if ((letter == '"' || letter == '\'') && starts_word) {
      quote = letter;
    } else if (letter == '{' || letter == '[') {
      ++depth;
    } else if (letter == '}' || letter == ']') {
      depth = std::max(depth - 1, 0);
    } else if (letter == ',' && depth == 0 && ends_value(text.substr(index + 1), holds_flags)) {
      values.emplace_back();
      continue;
    }
    values.back() += text[index];
  }
  if (quote == 0 && depth == 0) return values;
  throw bad_input(
      where,
      fmt::format("a {} is never closed in {}", quote != 0 ? "quote" : "bracket", in_quotes(values.back())),
      "Close it, and put the whole of KEY=VALUES in quotes for the shell.");
}

struct RangeEnds {
  Quantity from;
  Quantity to;
  /// As typed after the colon.
  std::string step;
  /// The flags that follow, in "-ngl 0..80:8 -t 16".
  std::string suffix;
};

/// Empty for text that is no range, such as "../model.gguf".
std::optional<RangeEnds> span_of(std::string_view text) {
  const std::size_t dots = text.find("..");
  if (dots == std::string_view::npos) return {};
  std::string_view rest = text.substr(dots + 2);
  const std::optional<Quantity> from = quantity_of(text.substr(0, dots));
  if (!from || from->unit.ends_with('/') || rest.starts_with('/')) return {};
  if (trim(rest).starts_with(from->prefix)) rest = trim(rest).substr(from->prefix.size());
  const std::size_t flags = std::min(rest.find(" -"), rest.size());
  const std::size_t colon = std::min(rest.find(':'), flags);
  const std::optional<Quantity> to = quantity_of(rest.substr(0, colon));
  if (!to || !to->prefix.empty()) return {};
  const std::string_view step = colon < flags ? trim(rest.substr(colon + 1, flags - colon - 1)) : "";
  return RangeEnds{*from, *to, std::string(step), std::string(rest.substr(flags))};
}

bool is_whole(double number) {
  return std::abs(number - std::round(number)) <= 1e-9 * std::max(number, 1.0);
}

/// The values of a range. Amounts are in bytes or the like, so that the ends may differ in unit.
class ValueRange {
 public:
  ValueRange(RangeEnds span, std::string_view key, std::string where)
      : span_(std::move(span)), key_(key), where_(std::move(where)) {
    if (span_.from.unit.empty()) span_.from.unit = span_.to.unit;
    if (span_.to.unit.empty()) span_.to.unit = span_.from.unit;
    from_ = amount_of(span_.from);
    to_ = amount_of(span_.to);
    read_step();
  }

  void add_to(std::vector<std::string>& values) const {
    const double steps =
        geometric_ ? std::abs(std::log(to_ / from_) / std::log(step_)) : std::abs(to_ - from_) / step_;
    if (!(steps + static_cast<double>(values.size()) < max_sweep_points)) {
      throw bad_input(where_,
                      fmt::format("the range passes the limit of {} points", format_number(max_sweep_points)),
                      "Give a larger step, or a factor as in 1..65536:x2.");
    }
    const double direction = to_ < from_ ? -1 : 1;
    for (int index = 0; index <= steps + 1e-9; ++index) {
      const double amount =
          geometric_ ? from_ * std::pow(step_, direction * index) : from_ + direction * index * step_;
      std::string text = spelled(amount < 1e-9 * std::max(from_, step_) && !geometric_ ? 0 : amount);
      if (index == 0 || text != values.back()) values.push_back(std::move(text));
    }
  }

 private:
  double amount_of(const Quantity& quantity) const {
    if (const std::optional<double> amount = quantity.amount(key_)) return *amount;
    throw bad_input(where_, "unknown unit " + in_quotes(trim(quantity.unit)), range_forms);
  }

  void read_step() {
    std::optional<Quantity> step = quantity_of(span_.step.empty() ? "1" : lower_case(span_.step));
    geometric_ = step && (step->prefix == "x" || step->prefix == "*") && step->unit.empty();
    if (!step || !(geometric_ || step->prefix.empty() || step->prefix == "+") ||
        step->number <= (geometric_ ? 1 : 0)) {
      throw bad_input(where_, in_quotes(span_.step) + " is neither a step above 0 nor a factor above 1",
                      range_forms);
    }
    if (geometric_ && std::min(from_, to_) == 0) {
      throw bad_input(where_, "a range with a factor cannot reach 0", "List it apart, as in 0,1..64:x2.");
    }
    if (!geometric_ && step->unit.empty()) step->unit = (from_ < to_ ? span_.to : span_.from).unit;
    step_ = amount_of(*step);
  }

  /// In the unit of the larger end, once there is a whole one of those.
  std::string spelled(double amount) const {
    const Quantity& small = from_ < to_ ? span_.from : span_.to;
    const Quantity& large = from_ < to_ ? span_.to : span_.from;
    const std::string& unit = amount >= amount_of({"", 1, large.unit}) ? large.unit : small.unit;
    double number = amount / amount_of({"", 1, unit});
    if (geometric_ && unit.empty() && is_whole(from_) && is_whole(to_)) number = std::round(number);
    const std::string digits =
        is_whole(number) ? fmt::format("{:.0f}", number) : fmt::format("{:.7g}", number);
    return span_.from.prefix + digits + unit + span_.suffix;
  }

  RangeEnds span_;
  std::string_view key_;
  std::string where_;
  double from_ = 0;
  double to_ = 0;
  double step_ = 1;
  bool geometric_ = false;
};

bool is_quoted(std::string_view text) {
  return text.size() >= 2 && (text.front() == '"' || text.front() == '\'') &&
         text.find(text.front(), 1) == text.size() - 1;
}

/// In "16,32,64GiB" the last unit is that of every bare number.
void share_last_unit(Variation& variation) {
  const std::optional<Quantity> last = quantity_of(variation.values.back());
  if (!last || !last->prefix.empty() || !last->amount(variation.key)) return;
  for (std::string& value : variation.values) {
    const std::optional<Quantity> quantity = quantity_of(value);
    if (quantity && quantity->prefix.empty() && quantity->unit.empty()) value += last->unit;
  }
}

}  // namespace

Variation parse_variation(const std::string& text) {
  const std::size_t equals = text.find('=');
  Variation variation{lower_case(trim(std::string_view(text).substr(0, equals)))};
  if (equals == std::string::npos || variation.key.empty()) {
    throw bad_input("--vary", in_quotes(text) + " is not KEY=VALUES",
                    "Write it as --vary job.batch=1,8,64 or --vary machine.ram=32GiB..256GiB:x2.");
  }
  const std::string where = "--vary " + printable(variation.key);
  const bool holds_flags = variation.key == "engine.args" || variation.key == "args";
  std::string_view list = trim(std::string_view(text).substr(equals + 1));
  // Where no shell took them off, as in a text box.
  if (is_quoted(list) && !holds_flags) list = list.substr(1, list.size() - 2);
  for (const std::string& piece : split_values(list, holds_flags, where)) {
    const std::string_view value = trim(piece);
    if (is_quoted(value)) {
      variation.values.emplace_back(value.substr(1, value.size() - 2));
    } else if (std::optional<RangeEnds> span = span_of(value)) {
      ValueRange(std::move(*span), variation.key, where).add_to(variation.values);
    } else if (!value.empty()) {
      variation.values.emplace_back(value);
    }
  }
  if (variation.values.empty())
    throw bad_input(where, "there are no values",
                    "List them, as in 1,8,64, or give a range, as in 1..64:x2.");
  share_last_unit(variation);
  return variation;
}

}  // namespace spillcast
