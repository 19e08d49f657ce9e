// The only file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <optional>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/text/help.hpp"
#include "cli/text/terminal.hpp"

namespace spillcast {
namespace {

bool asks_for_help(std::string_view word) {
  return word == "--help" || word == "-h" || word == "help";
}

std::string last_name(const Option& option) {
  return std::string(split(option.name, ',').back());
}

Error usage_error(const Command& command, const std::string& cause, const std::string& hint = {}) {
  return bad_input(
      command.name, cause,
      hint + (hint.empty() ? "" : " ") + "`spillcast " + command.name + " --help` shows the options.");
}

Error unexpected_word(const Command& command, const std::string& word) {
  if (!word.starts_with('-')) {
    return usage_error(command, "unexpected argument " + in_quotes(word),
                       "A value with spaces needs quotes.");
  }
  std::vector<std::string> names;
  for (const Option& option : command.options) {
    if (option.name.starts_with('-')) names.push_back(last_name(option));
  }
  const std::string name = word.substr(0, word.find('='));
  return usage_error(command, "unknown option " + in_quotes(name), suggest_names(name, names));
}

CLI::Option* declare(CLI::App& app, const Option& option) {
  if (option.name.starts_with('-')) {
    if (option.value_name.empty()) return app.add_flag(option.name)->disable_flag_override();
    return app.add_option(option.name)->type_name(option.value_name)->take_all();
  }
  CLI::Option* positional = app.add_option(option.name);
  return option.many ? positional->expected(1, -1)->allow_extra_args() : positional;
}

/// Empty where the user asked for help.
std::optional<Arguments> parse(const Command& command, std::span<const std::string> words) {
  CLI::App app;
  app.allow_extras();
  std::map<const CLI::Option*, std::string> names;
  for (const Option& option : command.options) names[declare(app, option)] = last_name(option);
  // What follows "--" must arrive as typed, and CLI11 would split a word such as "[a,b]".
  const auto first = std::find_if(command.options.begin(), command.options.end(),
                                  [](const Option& option) { return !option.name.starts_with('-'); });
  const bool takes_rest = first != command.options.end() && first->many;
  const auto dashes = takes_rest ? std::find(words.begin(), words.end(), "--") : words.end();
  try {
    app.parse(std::vector<std::string>(std::reverse_iterator(dashes), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return {};
  } catch (const CLI::ParseError& error) {
    throw usage_error(command, printable(error.what()));
  }
  for (const std::string& word : app.remaining()) {
    if (word != "--") throw unexpected_word(command, word);
  }
  Arguments arguments;
  std::map<const CLI::Option*, std::size_t> taken;
  for (const CLI::Option* option : app.parse_order()) {
    const std::size_t index = taken[option]++;
    if (index < option->results().size())
      arguments.given.push_back({names[option], option->results()[index]});
  }
  for (auto word = dashes; word != words.end(); ++word) {
    if (word != dashes) arguments.given.push_back({first->name, *word});
  }
  for (const Option& option : command.options) {
    if (option.required && !arguments.has(last_name(option))) {
      throw usage_error(command, last_name(option) + " is missing", "For example: " + command.example + ".");
    }
  }
  return arguments;
}

/// The member of `group` that `word` names. The top level is the group with no name.
const Command& find_member(const std::vector<Command>& commands, const std::string& group,
                           const std::string& word) {
  const std::string prefix = group.empty() ? "" : group + " ";
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == prefix + lower_case(word)) return command;
    if (command.name.starts_with(prefix) && command.name.find(' ', prefix.size()) == std::string::npos) {
      names.push_back(command.name.substr(prefix.size()));
    }
  }
  throw bad_input(group, "unknown command " + in_quotes(word),
                  suggest_names(word, names) + " `spillcast " + prefix + "--help` lists the commands.");
}

}  // namespace

int run_command_line(const std::vector<Command>& commands, const std::vector<std::string>& words) {
  std::span<const std::string> rest = words;
  Command command;
  bool help = false;
  std::vector<std::string> options;
  for (; command.run == nullptr && !rest.empty(); rest = rest.subspan(1)) {
    if (rest.front() == "--version") {
      print("spillcast " SPILLCAST_VERSION "\n");
      return 0;
    }
    if (asks_for_help(rest.front())) {
      help = true;
    } else if (rest.front() == "--json") {
      options.push_back(rest.front());
    } else {
      command = find_member(commands, command.name, rest.front());
    }
  }
  if (command.run == nullptr) {
    print(overview_help(commands, command.name, standard_output()));
    if (!help) throw bad_input(command.name, "no command is named", "Name one of the commands above.");
    return 0;
  }
  command.options.push_back({"--json", "", "Print one JSON object"});
  options.insert(options.end(), rest.begin(), rest.end());
  if (const std::optional<Arguments> arguments = help ? std::nullopt : parse(command, options)) {
    return command.run(*arguments);
  }
  print(command_help(command, standard_output()));
  return 0;
}

}  // namespace spillcast
