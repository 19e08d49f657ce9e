#include "sim/scenario/key_types.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "base/files.hpp"
#include "sim/scenario/machine_spec.hpp"

namespace spillcast::key_types {
namespace {

/// Lets thirds be typed as 0.333.
constexpr double share_tolerance = 1.5e-3;
constexpr double lowest_clock_hz = 1e7;
constexpr double highest_clock_hz = 1e11;

bool is_text(const Field& field) {
  return field.value().kind() == Value::Kind::text;
}

template <class Number>
bool parse_whole(std::string_view text, Number& number) {
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && rest == text.end();
}

Bytes above_zero(Bytes bytes, const Field& field) {
  if (bytes == 0) throw field.error("the size must be above zero", "Write a size such as \"24 GiB\".");
  return bytes;
}

/// In giga-units where that reads back exactly.
Value with_unit(double value, std::string_view unit) {
  if (value / 1e9 * 1e9 == value) return fmt::format("{} G{}", value / 1e9, unit);
  return fmt::format("{} {}", value, unit);
}

double read_share(const Field& field) {
  if (field.value().kind() == Value::Kind::null) return 0;
  const double share = Field(number_of(field), field.where()).number();
  if (share < 0 || share > 1) {
    throw field.error(fmt::format("a share of {} is not between 0 and 1", share),
                      "Give fractions that sum to one: { gpu = 0.2, ram = 0.8 }.");
  }
  return share;
}

}  // namespace

std::string text_of(const Field& field) {
  if (field.value().is_number()) return to_json(field.value());
  std::string text(trim(field.text()));
  if (text.empty()) throw field.error("the value is empty", "Give a value, or leave the key out.");
  return text;
}

Value number_of(const Field& field) {
  if (!is_text(field)) return field.value();
  std::string digits = text_of(field);
  std::erase(digits, '_');
  if (std::int64_t whole = 0; parse_whole(digits, whole)) return whole;
  if (double real = 0; parse_whole(digits, real) && std::isfinite(real)) return real;
  return field.value();
}

Value parse_inline(const Field& field) {
  const std::string text = text_of(field);
  try {
    if (text.find('=') == std::string::npos && text.starts_with('{')) return parse_json(text, "");
    Value document = parse_toml("value = " + text, "");
    if (document.items().size() == 1) return document.items().front();
  } catch (const Error&) {
    // The parsers speak of lines and files, which a flag does not have.
  }
  throw field.error(in_quotes(text) + " is not a TOML or JSON table or list",
                    "Write it as '{gpu = 0.2, ram = 0.8}', with any text in double quotes.");
}

Value share_table(const Field& field) {
  Value written = field.value();
  if (is_text(field)) {
    const std::string text = text_of(field);
    if (text.find_first_of("{=") == std::string::npos) {
      return Value::object().set(name_of(Choice<Tier>::read(field)), 1);
    }
    written = parse_inline(Field(text.starts_with('{') ? text : "{" + text + "}", field.where()));
  }
  Value table = Value::object();
  for (const auto& [key, share] : Field(written, field.where()).members()) {
    const std::string_view tier = name_of(parse_name<Tier>(key, field.where()));
    if (table.find(tier) != nullptr) throw field.error(in_quotes(tier) + " is given twice", "Keep one.");
    table.set(tier, read_share(Field(share.value(), field.where())));
  }
  return table;
}

TypedName Name::read(const Field& field) {
  return {text_of(field), field.where()};
}

Value Name::write(const TypedName& name) {
  return name.text.empty() ? Value() : Value(name.text);
}

std::vector<TypedName> NamePerGpu::read(const Field& field) {
  const Value value = is_text(field) && text_of(field).starts_with('[') ? parse_inline(field) : field.value();
  if (value.kind() != Value::Kind::list) return {Name::read(field)};
  if (value.items().empty()) throw field.error("the list is empty", "Give one name for each GPU.");
  if (value.items().size() > max_gpus) {
    throw field.error(fmt::format("the list passes the limit of {} GPUs", max_gpus), "Give fewer.");
  }
  std::vector<TypedName> names;
  for (const Value& item : value.items()) names.push_back(Name::read(Field(item, field.where())));
  return names;
}

Value NamePerGpu::write(const std::optional<TypedName>& first, const std::vector<TypedName>& others) {
  if (!first || others.empty()) return first ? Name::write(*first) : Value();
  Value list = Value::list().push(first->text);
  for (const TypedName& name : others) list.push(name.text);
  return list;
}

TypedName CommandLine::read(const Field& field) {
  if (field.value().kind() != Value::Kind::list) return {std::string(trim(field.text())), field.where()};
  std::vector<std::string> words;
  for (const Field& word : field.items())
    words.push_back(shell_quoted(word.value().is_number() ? text_of(word) : word.text()));
  return {join(words, " "), field.where()};
}

EngineConfig Config::read(const Field& field) {
  EngineConfig config{field.value(), field.where()};
  if (is_text(field)) {
    const std::string text = text_of(field);
    if (text.starts_with('{')) {
      config.value = text.starts_with("{\"") ? parse_json(text, field.where()) : parse_inline(field);
    } else {
      config = {parse_json(read_text_file(text, mib), printable(text)), text};
    }
  }
  if (config.value.kind() != Value::Kind::object) {
    throw field.error("the settings are not a table",
                      "Give a table, or the name of a JSON file that holds one.");
  }
  return config;
}

Month Date::read(const Field& field) {
  const std::string text = text_of(field);
  const std::vector<std::string_view> parts = split(text, '-');
  Month date;
  int day = 0;
  const bool parsed = (parts.size() == 2 || (parts.size() == 3 && parse_whole(parts[2], day))) &&
                      parts[0].size() == 4 && parse_whole(parts[0], date.year) &&
                      parse_whole(parts[1], date.month);
  if (parsed && date.month >= 1 && date.month <= 12) return date;
  throw field.error(in_quotes(text) + " is not a month", "Write it as YYYY-MM, such as 2025-08.");
}

Value Date::write(const Month& date) {
  return fmt::format("{:04}-{:02}", date.year, date.month);
}

Bytes Size::read(const Field& field) {
  return parse_size(text_of(field), field.where());
}

Value Size::write(Bytes bytes) {
  if (bytes % gib == 0) return fmt::format("{} GiB", bytes / gib);
  if (bytes % mib == 0) return fmt::format("{} MiB", bytes / mib);
  return fmt::format("{} B", bytes);
}

Bytes PositiveSize::read(const Field& field) {
  return above_zero(Size::read(field), field);
}

Bytes MemorySize::read(const Field& field) {
  return above_zero(parse_memory_size(text_of(field), field.where()), field);
}

double Rate::read(const Field& field) {
  return parse_rate(text_of(field), field.where());
}

Value Rate::write(double bytes_per_s) {
  return with_unit(bytes_per_s, "B/s");
}

double Clock::read(const Field& field) {
  const double hertz = parse_frequency(text_of(field), field.where());
  if (hertz < lowest_clock_hz || hertz > highest_clock_hz) {
    throw field.error(in_quotes(text_of(field)) + " is out of range", "Give a clock from 10 MHz to 100 GHz.");
  }
  return hertz;
}

Value Clock::write(double hertz) {
  return with_unit(hertz, "Hz");
}

double Price::read(const Field& field) {
  const double price = Field(number_of(field), field.where()).number();
  if (price <= 0) throw field.error("the price must be above zero", "Give a plain number, such as 2400.");
  return price;
}

std::optional<Shares> TierShares::read(const Field& field) {
  if (lower_case(trim(field.value().text())) == "auto") return {};
  const Value table = share_table(field);
  Shares shares{};
  double sum = 0;
  for (const auto& [tier, share] : Field(table, field.where()).members()) {
    sum += shares[static_cast<std::size_t>(parse_name<Tier>(tier, ""))] = share.number();
  }
  if (std::abs(sum - 1) > share_tolerance) {
    throw field.error(fmt::format("the shares sum to {:.6g}, not 1", sum),
                      "An omitted tier is 0, so give every tier that is used: { gpu = 0.2, ram = 0.8 }.");
  }
  // Sums that are off by rounding alone stay as typed, so that writing and reading change nothing.
  if (std::abs(sum - 1) > 1e-12) {
    for (double& share : shares) share /= sum;
  }
  return shares;
}

Value TierShares::write(const Shares& shares) {
  Value table = Value::object();
  for (std::size_t tier = 0; tier < shares.size(); ++tier) {
    if (shares[tier] > 0) table.set(names_of(Tier{})[tier], shares[tier]);
  }
  return table;
}

}  // namespace spillcast::key_types
