#include "cli/text/help.hpp"

#include <algorithm>

#include "cli/text/layout.hpp"

namespace spillcast {
namespace {

struct Term {
  std::string name;
  std::string meaning;
};

std::string help_section(std::string_view title, const std::vector<Term>& terms, const Terminal& terminal) {
  int widest = 0;
  for (const Term& term : terms) widest = std::max(widest, display_width(term.name));
  std::string text = "\n" + terminal.paint(Ink::bold, title) + "\n";
  for (const Term& term : terms)
    text += wrapped(term.meaning, terminal.width, "  " + padded(term.name, widest + 2));
  return text;
}

}  // namespace

std::string overview_help(const std::vector<Command>& commands, const std::string& group,
                          const Terminal& terminal) {
  const std::string prefix = group.empty() ? "" : group + " ";
  std::vector<Term> terms;
  std::string examples;
  for (const Command& command : commands) {
    if (command.run == nullptr || !command.name.starts_with(prefix)) continue;
    terms.push_back({command.name, command.summary});
    examples += "  " + command.example + "\n";
  }
  return "Usage: spillcast " + prefix + "COMMAND [OPTIONS]\n\n" +
         wrapped("For a model that outgrows its GPU: will it fit, how fast will it run, and why.",
                 terminal.width) +
         help_section("Commands", terms, terminal) + "\n" + terminal.paint(Ink::bold, "Examples") + "\n" +
         examples + "\n" +
         wrapped(
             "`spillcast COMMAND --help` shows a command's options, and `spillcast --version` the version. "
             "Exit status: 0 answered, 1 failed while running, 2 bad input, 3 does not fit.",
             terminal.width);
}

std::string command_help(const Command& command, const Terminal& terminal) {
  std::string usage = "Usage: spillcast " + command.name;
  std::vector<Term> terms;
  for (const Option& option : command.options) {
    const std::string form =
        option.name + (option.value_name.empty() ? "" : " " + option.value_name) + (option.many ? "..." : "");
    terms.push_back({form, option.help});
    if (option.required) {
      usage += " " + form;
    } else if (!option.name.starts_with('-')) {
      usage += " [" + form + "]";
    }
  }
  terms.push_back({"-h,--help", "Print this help"});
  return usage + " [OPTIONS]\n\n" + wrapped(command.summary + ".", terminal.width) +
         help_section("Options", terms, terminal) + "\n" + terminal.paint(Ink::bold, "Example") + "\n  " +
         command.example + "\n";
}

}  // namespace spillcast
