#include "tests/fuzz/program/mutator.hpp"

#include <array>
#include <cstring>
#include <filesystem>
#include <set>

#include "base/files.hpp"
#include "base/names.hpp"

namespace spillcast::fuzz {
namespace {

constexpr const char* digits = "0123456789.";
constexpr const char* letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";

constexpr auto numbers =
    name_list("0", "0", "1", "1", "2", "3", "7", "16", "33", "100", "-1", "0.5", "1e-9", "1e-300", "1e300",
              "nan", "inf", "1024", "4096", "65536", "100000", "4194304", "1000000000", "2147483647",
              "2147483648", "4294967296", "1099511627776", "3999999999999999", "72057594037927936",
              "4611686018427387904", "9223372036854775807", "-9223372036854775808", "18446744073709551615",
              "null", "[]", "{}", "\"\"", "true");

template <class Items>
const auto& any_of(const Items& items, std::minstd_rand& random) {
  return items[random() % items.size()];
}

/// Replaces the first run of `alphabet` after a random place.
void replace_run(std::string& input, const char* alphabet, std::string_view by, std::minstd_rand& random) {
  const std::size_t inside = input.find_first_of(alphabet, random() % input.size());
  if (inside == std::string::npos) return;
  const std::size_t start = input.find_last_not_of(alphabet, inside) + 1;
  input.replace(start, input.find_first_not_of(alphabet, inside) - start, by);
}

void repeat_or_drop_line(std::string& input, std::minstd_rand& random) {
  const std::vector<std::string_view> lines = split(input, '\n');
  const std::string line = std::string(any_of(lines, random)) + '\n';
  const std::size_t place = any_of(lines, random).data() - input.data();
  if (random() % 2 == 0) {
    input.insert(place, line);
  } else {
    input.erase(place, input.find('\n', place) + 1 - place);
  }
}

/// In a binary file, lengths must stay as they are.
void overwrite_number(std::string& input, std::minstd_rand& random) {
  const std::uint64_t power = std::uint64_t{1} << (random() % 2 == 0 ? random() % 4 : random() % 64);
  const std::uint64_t number = random() % 8 == 0 ? ~power + 1 : power - random() % 2;
  const std::size_t place = random() % input.size();
  const std::size_t width = any_of(std::array{1, 1, 4, 8}, random);
  std::memcpy(&input[place], &number, std::min(width, input.size() - place));
}

}  // namespace

Mutator::Mutator(const std::string& source) {
  std::set<std::string> words;
  const auto add = [&](const std::string& path) {
    const std::string code = read_file(path, mib);
    for (std::size_t at = 0; (at = code.find('"', at)) != std::string::npos;) {
      const std::size_t end = code.find('"', at + 1);
      if (end == std::string::npos) break;
      // A list of spellings has spaces too, but no sentence starts with a dash.
      const std::string_view quoted = std::string_view(code).substr(at + 1, end - at - 1);
      for (const std::string_view word : split(quoted, quoted.starts_with('-') ? ' ' : '\n')) {
        if (!word.empty() && word.find_first_not_of(letters) == std::string::npos) words.emplace(word);
      }
      at = end + 1;
    }
  };
  if (std::filesystem::is_directory(source)) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(source)) {
      if (entry.is_regular_file()) add(entry.path());
    }
  } else {
    add(source);
  }
  words_.assign(words.begin(), words.end());
}

void Mutator::change(std::string& input, std::minstd_rand& random) const {
  const auto choice = random() % 8;
  if (input.find('\0') != std::string::npos) {
    overwrite_number(input, random);
  } else if (choice < 5 || words_.empty()) {
    replace_run(input, digits, any_of(numbers, random), random);
  } else if (choice < 7) {
    replace_run(input, letters, any_of(words_, random), random);
  } else {
    repeat_or_drop_line(input, random);
  }
}

}  // namespace spillcast::fuzz
