#include <fmt/format.h>

#include <algorithm>

#include "sim/policies/engines/llama_cpp/flag_table.hpp"

namespace spillcast::llama_cpp {
namespace {

bool is_flag(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && (word[1] < '0' || word[1] > '9');
}

std::optional<Program> program_named(std::string_view word) {
  std::string name = lower_case(word.substr(word.find_last_of("/\\") + 1));
  if (name.ends_with(".exe")) name.resize(name.size() - 4);
  if (name.ends_with("llama-bench")) return Program::bench;
  const bool known = name.starts_with("llama-") || name == "main" || name == "server";
  return known && name.find('.') == std::string::npos ? std::optional(Program::other) : std::nullopt;
}

bool is_launcher(std::string_view word) {
  return std::ranges::count(split("numactl taskset sudo nice chrt time nohup exec", ' '),
                            word.substr(word.find_last_of('/') + 1)) > 0;
}

class Parser {
 public:
  Parser(const CommandLine& line, const Build& build) : line_(line), words_(line.words), build_(build) {}

  Flags parse() && {
    read_preamble();
    while (!words_.empty()) read_flag();
    return std::move(flags_);
  }

 private:
  const std::string& take() {
    const std::string& word = words_.front();
    words_ = words_.subspan(1);
    return word;
  }

  /// Assignments, a launcher such as numactl with its own flags, and the program's name.
  void read_preamble() {
    for (const auto& [name, text] : line_.environment) read_variable({name, text});
    if (words_.empty() || is_flag(words_.front())) return;
    const auto candidates = is_launcher(words_.front()) ? words_ : words_.first(1);
    const auto program = std::ranges::find_if(
        candidates, [](const std::string& word) { return program_named(word).has_value(); });
    const bool named = program != candidates.end();
    flags_.program = named ? *program_named(*program) : Program::other;
    flags_.server = named && lower_case(program->substr(program->find_last_of("/\\") + 1)).find("server") !=
                                 std::string::npos;
    bool in_numactl = false;
    for (auto left = named ? program - candidates.begin() + 1 : 1; left > 0; --left) {
      const std::string& word = take();
      if (const std::size_t equals = word.find('='); equals != std::string::npos && !is_flag(word))
        read_variable({word.substr(0, equals), word.substr(equals + 1)});
      if (is_launcher(word)) in_numactl = word.ends_with("numactl");
      if (in_numactl && is_flag(word) && !words_.empty()) read_numactl_flag(word, words_.front());
      if (word == "taskset") warn("taskset bears on speed, and is not modelled. Give -t.");
    }
  }

  /// The nodes follow as in "-N 0", "-N0" or "--cpunodebind=0".
  void read_numactl_flag(std::string_view word, std::string_view next) {
    const std::string_view name = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
    std::string_view nodes = name == word ? next : word.substr(name.size());
    if (nodes.starts_with('=')) nodes.remove_prefix(1);
    const bool interleaves = name == "-i" || name == "--interleave";
    const bool binds = std::ranges::count(split("-N --cpunodebind --cpubind -m --membind", ' '), name) > 0;
    if (name == "-C" || name == "--physcpubind")
      warn(fmt::format("numactl {} bears on speed, and is not modelled. Give -t.", name));
    if ((interleaves || binds) && nodes.find_first_not_of("0123456789") == std::string_view::npos) {
      flags_.one_node = true;
    } else if (interleaves) {
      flags_.numa = true;
    }
  }

  void read_variable(const FlagValue& value) {
    constexpr std::string_view prefix = "LLAMA_ARG_";
    const bool stands_for_flag = value.flag.starts_with(prefix);
    const std::string name =
        stands_for_flag ? spelling_of("--" + lower_case(value.flag.substr(prefix.size()))) : value.flag;
    if (const FlagRule* rule = find_flag(name)) {
      flags_.uses.push_back({.rule = rule, .variable = value.flag});
      return apply(*rule, value);
    }
    if (stands_for_flag || name.starts_with("GGML_")) warn_unknown(value.flag);
  }

  /// The engine reads underscores in a long flag as dashes.
  static std::string spelling_of(std::string name) {
    if (name.starts_with("--")) std::ranges::replace(name, '_', '-');
    return name;
  }

  void read_flag() {
    const std::ptrdiff_t first_word = words_taken();
    FlagValue value{take(), ""};
    if (!is_flag(value.flag)) {
      throw bad_input(line_.where, "expected a flag, and found " + in_quotes(value.flag),
                      "Put quotes round a value that has spaces, and assignments before the first flag.");
    }
    const std::size_t equals = value.flag.starts_with("--") ? value.flag.find('=') : std::string::npos;
    const bool attached = equals != std::string::npos;
    if (attached) value = {value.flag.substr(0, equals), value.flag.substr(equals + 1)};
    const FlagRule* rule = find_flag(spelling_of(value.flag));
    if (rule == nullptr) {
      while (value_follows()) take();
      return warn_unknown(value.flag);
    }
    if (!attached && (rule->takes != Takes::toggle || value_follows())) value.text = take_value(value.flag);
    if (rule->takes == Takes::two_values) take_value(value.flag);
    flags_.uses.push_back({rule, first_word, words_taken()});
    apply(*rule, first_of_list(std::move(value), *rule));
  }

  std::ptrdiff_t words_taken() const { return std::ssize(line_.words) - std::ssize(words_); }
  bool value_follows() const { return !words_.empty() && !is_flag(words_.front()); }

  const std::string& take_value(const std::string& flag) {
    if (!words_.empty() && !(is_flag(words_.front()) && find_flag(words_.front()) != nullptr)) return take();
    throw bad_input(flag, "its value is missing", "Give a value after it, or leave it out.");
  }

  /// llama-bench runs a test for each value of a list such as 512,1024 or a range such as 1-8.
  FlagValue first_of_list(FlagValue value, const FlagRule& rule) {
    if (flags_.program == Program::other) return value;
    const std::string_view name = rule.names.substr(0, rule.names.find(' '));
    const auto among = [&](std::string_view names) {
      return std::ranges::count(split(names, ' '), name) > 0;
    };
    const bool counts = among("-n -d -ngl -ncmoe -b -ub -t -mg -mla -amb") ||
                        (name == "-p" && !value.text.empty() &&
                         value.text.find_first_not_of("0123456789,-+*") == std::string::npos);
    const bool lists = counts || rule.takes == Takes::toggle || among("-ctk -ctv -sm") ||
                       (flags_.program == Program::bench && among("-m -ot -ts -dev"));
    const std::size_t end = value.text.find_first_of(counts ? ",-" : ",", 1);
    if (!lists || end == std::string::npos) return value;
    warn(fmt::format("{} {} lists several tests, and only the first is predicted.", value.flag,
                     in_quotes(value.text)));
    value.text.resize(end);
    return value;
  }

  void apply(const FlagRule& rule, const FlagValue& value) {
    rule.apply(flags_, value);
    if (build_.has(rule.since)) return;
    const char* engine = build_.is_ik() ? "ik_llama.cpp" : "llama.cpp";
    const bool ever = Build{build_.fork}.has(rule.since);
    warn(fmt::format("{} {} {}{}, but it is applied. Check engine.{}.", engine,
                     ever ? "did not have" : "does not have", value.flag, ever ? " at that date" : "",
                     ever ? "date" : "name"));
  }

  void warn_unknown(std::string_view name) { warn(in_quotes(name) + " is unknown, and is not modelled."); }
  void warn(std::string sentence) { flags_.warnings.push_back(std::move(sentence)); }

  const CommandLine& line_;
  std::span<const std::string> words_;
  const Build& build_;
  Flags flags_;
};

}  // namespace

Flags parse_flags(const CommandLine& line, const Build& build) {
  return Parser(line, build).parse();
}

}  // namespace spillcast::llama_cpp
