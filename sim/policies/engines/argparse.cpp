#include "sim/policies/engines/argparse.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/names.hpp"

namespace spillcast {
namespace {

using Values = FlagGroup::Values;

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && rest == text.end() ? std::optional(number) : std::nullopt;
}

bool is_flag(std::string_view word) {
  return word.size() > 1 && word.starts_with('-') && !parse_number<double>(word);
}

struct Match {
  std::string_view flag;
  const FlagGroup* group;
};

/// The flag of that name, or else all that start with it.
std::vector<Match> matches_of(std::string_view typed, std::span<const FlagGroup> groups) {
  std::vector<Match> matches;
  for (const FlagGroup& group : groups) {
    for (const std::string_view entry : split(group.names, ' ')) {
      const std::vector<std::string_view> names = split(entry, '=');
      if (std::ranges::count(names, typed) > 0) return {{names[0], &group}};
      if (typed.size() > 2 && names[0].starts_with(typed)) matches.push_back({names[0], &group});
    }
  }
  return matches;
}

}  // namespace

ArgParse::ArgParse(CommandLine line, std::span<const FlagGroup> groups) : line_(std::move(line)) {
  const std::vector<std::string>& words = line_.words;
  std::size_t index = 0;
  if (!words.empty() && words[0].substr(words[0].rfind('/') + 1).starts_with("python")) {
    // The interpreter's own flags come before the script or module.
    for (++index; index < words.size() && is_flag(words[index]);) ++index;
  }
  while (index < words.size()) {
    if (is_flag(words[index])) {
      index = read_flag(index, groups);
    } else {
      positionals_.push_back(words[index++]);
    }
  }
}

std::size_t ArgParse::read_flag(std::size_t index, std::span<const FlagGroup> groups) {
  const std::vector<std::string>& words = line_.words;
  const std::size_t sign = words[index].find('=');
  std::string typed = words[index].substr(0, sign);
  std::ranges::replace(typed, '_', '-');
  const std::vector<Match> matches = matches_of(typed, groups);
  if (matches.size() > 1) {
    throw error(printable(typed), fmt::format("it could be {} or {}", matches[0].flag, matches[1].flag),
                "Spell it out.");
  }
  const Values takes = matches.empty() ? Values::optional : matches[0].group->values;
  Use use{.first = index, .end = index + 1};
  if (sign != std::string::npos) {
    use.values.push_back(words[index].substr(sign + 1));
  } else {
    const std::size_t most = takes == Values::none ? 0 : takes == Values::several ? words.size() : 1;
    while (use.values.size() < most && use.end < words.size() && !is_flag(words[use.end]))
      use.values.push_back(words[use.end++]);
  }
  if (matches.empty()) {
    warnings_.push_back(fmt::format("{}: the flag {} is unknown, and is taken to have no effect", line_.where,
                                    in_quotes(typed)));
    return use.end;
  }
  use.flag = matches[0].flag;
  if (takes == Values::none && !use.values.empty())
    throw error(use.flag, "it takes no value", "Give the flag alone.");
  if (use.values.empty() && (takes == Values::one || takes == Values::several)) {
    throw error(use.flag, "its value is missing", "Give one after it.");
  }
  if (matches[0].group->effect == FlagGroup::Effect::not_modelled) {
    warnings_.push_back(
        fmt::format("{}: {} bears on speed or memory, but is not modelled", line_.where, use.flag));
  }
  return uses_.emplace_back(std::move(use)).end;
}

const std::vector<std::string>* ArgParse::values(std::string_view flag) const {
  const auto use =
      std::find_if(uses_.rbegin(), uses_.rend(), [&](const Use& one) { return one.flag == flag; });
  return use == uses_.rend() ? nullptr : &use->values;
}

std::optional<TypedName> ArgParse::text(std::string_view flag) const {
  const std::vector<std::string>* given = values(flag);
  if (given == nullptr || given->empty()) return {};
  return TypedName{given->front(), fmt::format("{}, {}", line_.where, flag)};
}

std::int64_t ArgParse::integer_in(std::string_view flag, const std::string& word, std::int64_t lowest,
                                  std::int64_t highest) const {
  const std::optional<std::int64_t> number = parse_number<std::int64_t>(word);
  if (number && *number >= lowest && *number <= highest) return *number;
  throw error(flag, in_quotes(word) + " is not a valid value",
              fmt::format("Give a whole number from {} to {}.", lowest, highest));
}

std::optional<std::int64_t> ArgParse::integer(std::string_view flag, std::int64_t lowest,
                                              std::int64_t highest) const {
  const std::optional<TypedName> word = text(flag);
  return word ? std::optional(integer_in(flag, word->text, lowest, highest)) : std::nullopt;
}

std::optional<double> ArgParse::number(std::string_view flag, double lowest, double highest) const {
  const std::optional<TypedName> word = text(flag);
  if (!word) return {};
  const std::optional<double> number = parse_number<double>(word->text);
  if (number && *number >= lowest && *number <= highest) return number;
  throw error(flag, in_quotes(word->text) + " is not a valid value",
              fmt::format("Give a number from {} to {}.", lowest, highest));
}

std::optional<bool> ArgParse::boolean(std::string_view flag) const {
  if (!has(flag)) return {};
  const std::string word = lower_case(text(flag).value_or(TypedName{"1"}).text);
  if (std::ranges::count(name_list("yes", "true", "t", "y", "1"), word) > 0) return true;
  if (std::ranges::count(name_list("no", "false", "f", "n", "0"), word) > 0) return false;
  throw error(flag, in_quotes(word) + " is neither true nor false", "Give True or False.");
}

Error ArgParse::error(std::string_view flag, const std::string& cause, const std::string& fix) const {
  return bad_input(fmt::format("{}, {}", line_.where, flag), cause, fix);
}

CommandLine ArgParse::without(std::string_view flags) const {
  const std::vector<std::string_view> names = split(flags, ' ');
  CommandLine changed = line_;
  for (std::size_t index = uses_.size(); index-- > 0;) {
    const Use& use = uses_[index];
    if (std::ranges::count(names, use.flag) > 0)
      changed.words.erase(changed.words.begin() + use.first, changed.words.begin() + use.end);
  }
  return changed;
}

std::string ArgParse::with(std::string_view flag, const std::vector<std::string>& words) const {
  CommandLine changed = without(flag);
  changed.words.emplace_back(flag);
  changed.words.insert(changed.words.end(), words.begin(), words.end());
  return to_text(changed);
}

}  // namespace spillcast
