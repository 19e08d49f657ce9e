#include "sim/policies/engines/llama_cpp/flag_value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "sim/policies/engines/llama_cpp/tensor_pattern.hpp"

namespace spillcast::llama_cpp {
namespace {

/// The engine reads its numbers as 32-bit integers.
constexpr std::int64_t largest_count = INT32_MAX;

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return {};
  return number;
}

std::vector<std::string> pieces_of(std::string text, char separator) {
  std::ranges::replace(text, separator, ',');
  std::vector<std::string> pieces;
  for (const std::string_view piece : split(text, ',')) {
    if (!trim(piece).empty()) pieces.emplace_back(trim(piece));
  }
  return pieces;
}

bool is_one_of(const FlagValue& value, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return value.is(word); });
}

std::optional<int> gpu_number(std::string_view name) {
  const std::string plain = lower_case(name);
  for (const std::string_view backend : {"cuda", "vulkan", "rocm"}) {
    if (!plain.starts_with(backend)) continue;
    const std::optional<int> number = number_in<int>(std::string_view(plain).substr(backend.size()));
    if (number >= 0) return number;
  }
  return {};
}

}  // namespace

Error FlagValue::invalid(const std::string& fix) const {
  return bad_input(printable(flag), in_quotes(text) + " is not a valid value", fix);
}

bool FlagValue::is_toggle() const {
  return is_one_of(*this, {"1", "on", "true", "enabled", "0", "off", "false", "disabled", "auto", "-1"});
}

bool FlagValue::on() const {
  if (!text.empty() && !is_toggle()) throw invalid("Give on or off.");
  return !is_one_of(*this, {"0", "off", "false", "disabled"});
}

std::int64_t FlagValue::count(std::int64_t least) const {
  const std::optional<std::int64_t> number = number_in<std::int64_t>(text);
  if (number >= least && number <= largest_count) return *number;
  throw invalid(least < 0 ? "Give a whole number."
                          : fmt::format("Give a whole number from {} to {}.", least, largest_count));
}

std::optional<std::int64_t> FlagValue::positive() const {
  const std::int64_t number = count(-largest_count);
  return number > 0 ? std::optional(number) : std::nullopt;
}

std::vector<double> FlagValue::numbers() const {
  std::vector<double> numbers;
  for (const std::string& piece : pieces_of(text, '/')) {
    const std::optional<double> number = number_in<double>(piece);
    if (!(number >= 0.0 && number <= 1.0 * largest_count)) break;
    numbers.push_back(*number);
  }
  if (numbers.empty() || numbers.size() != pieces_of(text, '/').size())
    throw invalid("Give numbers of 0 or more, as in 3,1.");
  return numbers;
}

DataType FlagValue::cache_type() const {
  if (is_one_of(*this,
                {"f32", "f16", "bf16", "q8_0", "q4_0", "q4_1", "iq4_nl", "q5_0", "q5_1", "q6_0", "q8_kv"}))
    return *find_data_type(text);
  throw invalid("Use one of: f32, f16, bf16, q8_0, q5_1, q5_0, q4_1, q4_0, iq4_nl.");
}

std::vector<int> FlagValue::devices() const {
  std::vector<int> numbers;
  if (is("none") || is("-1")) return numbers;
  for (const std::string& piece : pieces_of(text, '/')) {
    const std::optional<int> number = gpu_number(piece) ? gpu_number(piece) : number_in<int>(piece);
    if (!(number >= 0) || std::ranges::count(numbers, *number) > 0)
      throw invalid("Name each GPU once, by its number, as in CUDA0,CUDA1.");
    numbers.push_back(*number);
  }
  return numbers;
}

std::vector<Override> FlagValue::overrides() const {
  std::vector<Override> found;
  for (const std::string& piece : pieces_of(text, ';')) {
    const std::size_t equals = piece.find('=');
    if (equals == std::string::npos)
      throw invalid(
          "Write PATTERN=DEVICE, as in exps=CPU. A comma starts a new rule, even within a pattern.");
    const std::string device = lower_case(piece.substr(equals + 1));
    const bool in_ram = device == "cpu" || device == "cuda_host";
    if (!in_ram && !gpu_number(device)) throw invalid("After the = comes CPU, CUDA_Host, CUDA0, CUDA1...");
    found.push_back({.pattern = TensorPattern(piece.substr(0, equals)).source(),
                     .device = in_ram ? host : *gpu_number(device),
                     .pinned = device == "cuda_host"});
  }
  if (found.empty()) throw invalid("Write PATTERN=DEVICE, as in exps=CPU.");
  return found;
}

}  // namespace spillcast::llama_cpp
