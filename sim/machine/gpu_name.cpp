#include "sim/machine/gpu_name.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include "base/digits.hpp"
#include "base/names.hpp"

namespace spillcast {
namespace {

constexpr auto brands = name_list("nvidia", "geforce", "tesla", "quadro", "jetson", "rtx", "gtx");
constexpr auto fillers =
    name_list("generation", "edition", "workstation", "founders", "gpu", "tensor", "core");
constexpr auto architectures =
    name_list("maxwell", "pascal", "volta", "turing", "ampere", "ada", "hopper", "blackwell");

bool is_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || static_cast<unsigned char>(letter) >= 0x80;
}

bool is_among(std::string_view word, const auto& words) {
  return std::ranges::find(words, word) != words.end();
}

/// Runs of letters and runs of digits.
std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const std::size_t length =
        std::ranges::find_if_not(text, is_digit(text[0]) ? is_digit : is_letter) - text.begin();
    if (length > 0) words.push_back(text.substr(0, length));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return words;
}

/// Lower case, without the marks and the odd spaces and dashes that come with a name copied from a page.
std::string plain_text(std::string_view name) {
  std::string text = lower_case(name);
  for (const std::string_view mark : {"\u2122", "\u00ae", "\u00a0", "\u2011", "\u2013", "(tm)", "(r)"}) {
    for (std::size_t at = 0; (at = text.find(mark, at)) != std::string::npos;)
      text.replace(at, mark.size(), " ");
  }
  return text;
}

std::string_view without_brands(std::string_view word) {
  for (const std::string_view brand : brands) {
    if (word.starts_with(brand)) word.remove_prefix(brand.size());
  }
  return word;
}

}  // namespace

GpuName parse_gpu_name(std::string_view name) {
  const std::string text = plain_text(name);
  const std::vector<std::string_view> words = words_of(text);
  GpuName parts;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string_view word = parts.model.empty() ? without_brands(words[index]) : words[index];
    const std::string_view next = index + 1 < words.size() ? words[index + 1] : "";
    if (is_digit(words[index][0]) && (next == "gb" || next == "gib")) {
      parts.memory_gib = -1;  // stays so if the number overflows
      std::from_chars(word.data(), word.data() + word.size(), parts.memory_gib);
      ++index;
    } else if (word == "sxm" || word == "pcie" || word == "nvl" || word == "hbm") {
      if (word != "hbm") parts.form = word;
      // The driver calls the SXM module "H100 80GB HBM3".
      if (word == "hbm" && next == "3" && parts.form.empty()) parts.form = "sxm";
      if (next.size() == 1 && is_digit(next[0])) ++index;  // the generation, as in SXM4
      if (index + 1 < words.size() && words[index + 1] == "e") ++index;
    } else if (is_among(word, architectures)) {
      parts.architecture = word;
    } else if (!is_among(word, fillers)) {
      parts.model += word == "mobile" ? "laptop" : word;
    }
  }
  return parts;
}

}  // namespace spillcast
