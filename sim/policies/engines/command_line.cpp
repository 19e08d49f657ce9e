#include "sim/policies/engines/command_line.hpp"

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/text.hpp"

namespace spillcast {
namespace {

bool is_space(char letter) {
  return std::isspace(static_cast<unsigned char>(letter)) != 0;
}

class Splitter {
 public:
  Splitter(std::string_view text, const std::string& where) : rest_(text), where_(where) {}

  /// Empty at the end of the text, and at a pipe or a redirection.
  std::optional<std::string> next() {
    skip_between_words();
    const std::string_view after_digit =
        rest_.substr(rest_.starts_with("1>") || rest_.starts_with("2>") ? 1 : 0);
    if (rest_.empty() || std::string_view("|>&<").find(after_digit.front()) != std::string_view::npos)
      return {};
    std::string word;
    while (!rest_.empty() && !is_space(rest_.front()) && continuation() == 0) {
      const char letter = take();
      if (letter == '\'' || letter == '"') {
        take_quoted(letter, word);
      } else {
        word += letter == '\\' && !rest_.empty() ? take() : letter;
      }
    }
    return word;
  }

 private:
  char take() {
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    return letter;
  }

  /// The length of a sign that joins this line to the next, or 0.
  std::size_t continuation() const {
    if (std::string_view("\\^`").find(rest_.front()) == std::string_view::npos) return 0;
    const std::size_t end = rest_.find_first_not_of(" \t\r", 1);
    return end == std::string_view::npos ? rest_.size() : rest_[end] == '\n' ? end + 1 : 0;
  }

  void skip_between_words() {
    while (!rest_.empty()) {
      std::size_t skipped = is_space(rest_.front()) || rest_.front() == ';' ? 1 : continuation();
      if (rest_.front() == '#') skipped = std::min(rest_.find('\n'), rest_.size());
      if (rest_.starts_with("&&")) skipped = 2;
      // A continuation whose line break was lost in pasting.
      if (rest_.starts_with("\\ ")) skipped = std::max<std::size_t>(skipped, 2);
      if (skipped == 0) return;
      rest_.remove_prefix(skipped);
    }
  }

  void take_quoted(char quote, std::string& word) {
    const std::string_view opened = rest_;
    while (!rest_.empty()) {
      const char letter = take();
      if (letter == quote) return;
      const bool escapes = quote == '"' && letter == '\\' && !rest_.empty() &&
                           std::string_view("\"\\$`\n").find(rest_.front()) != std::string_view::npos;
      if (!escapes) {
        word += letter;
      } else if (const char escaped = take(); escaped != '\n') {
        word += escaped;
      }
    }
    throw bad_input(where_, "a quote is not closed before the end: " + in_quotes(quote + std::string(opened)),
                    std::string("Add the closing ") + quote + ".");
  }

  std::string_view rest_;
  const std::string& where_;
};

bool is_assignment(std::string_view word) {
  const std::size_t sign = word.find('=');
  const auto in_name = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return sign != std::string_view::npos && sign > 0 && std::ranges::all_of(word.substr(0, sign), in_name);
}

}  // namespace

const std::string* CommandLine::variable(std::string_view name) const {
  const std::string* last = nullptr;
  for (const auto& [known, value] : environment) last = known == name ? &value : last;
  return last;
}

CommandLine command_line_of(const EngineSpec& engine) {
  if (!engine.args) return {.where = "engine.args"};
  CommandLine line{.where = engine.args->where};
  Splitter splitter(engine.args->text, line.where);
  while (std::optional<std::string> word = splitter.next()) {
    if (line.words.empty() && (word == "$" || word == "env" || word == "export")) continue;
    if (line.words.empty() && is_assignment(*word)) {
      const std::size_t sign = word->find('=');
      const std::size_t end = word->size() - (word->ends_with(';') ? 1 : 0);
      line.environment.emplace_back(word->substr(0, sign), word->substr(sign + 1, end - sign - 1));
    } else {
      line.words.push_back(std::move(*word));
    }
  }
  return line;
}

std::string to_text(const CommandLine& line) {
  std::vector<std::string> words;
  words.reserve(line.environment.size() + line.words.size());
  for (const auto& [name, value] : line.environment) words.push_back(name + "=" + shell_quoted(value));
  for (const std::string& word : line.words) words.push_back(shell_quoted(word));
  return join(words, " ");
}

}  // namespace spillcast
