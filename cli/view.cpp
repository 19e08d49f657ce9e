#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/installed.hpp"
#include "cli/scenario_options.hpp"

namespace spillcast {
namespace {

constexpr const char* desktop_program = "spillcast-gui";

std::vector<Option> window_options() {
  return {{"--screenshot", "OUT.png", "Write a picture of the window and exit; needs no display"},
          {"--size", "WxH", "The window's size, such as 1920x1080"},
          {"--theme", "NAME", "system, light or dark"},
          {"--range", "FROM:TO", "Zoom to a stretch of time, such as 10ms:25ms"},
          {"--find", "TEXT", "Search, and select the first match"},
          {"--cause", "N", "Go to the Nth cause of a difference"},
          {"--critical-path", "", "Light the critical path"},
          {"--plan", "", "Open the Plan page"},
          {"--vary", "KEY=VALUES", "Open the Sweep page with this key; up to three times"}};
}

std::vector<std::string> desktop_words(const Arguments& arguments) {
  const Question question = question_of(arguments);
  std::vector<std::string> words{desktop_program};
  for (const Setting& setting : question.settings)
    words.push_back("--set=" + setting.key + "=" + setting.value);
  if (question.here) words.emplace_back("--here");
  for (const Option& option : window_options()) {
    for (const std::string& value : arguments.values(option.name)) {
      words.push_back(option.name);
      if (!option.value_name.empty()) words.push_back(value);
    }
  }
  words.emplace_back("--");
  // The desktop program tells a scenario from a trace by what the file holds.
  if (!question.file.empty()) words.push_back(question.file);
  for (const std::string& trace : arguments.values("TRACE")) words.push_back(trace);
  return words;
}

int run_view(const Arguments& arguments) {
  if (arguments.json()) {
    throw bad_input("--json", "view opens a window, and prints nothing",
                    "Use predict --json or compare --json.");
  }
  std::vector<std::string> words = desktop_words(arguments);
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(installed_path(std::string("bin/") + desktop_program).c_str(), pointers.data());
  execvp(desktop_program, pointers.data());
  throw failure(desktop_program, "cannot be started: " + system_message(errno),
                "It is built only where Qt 6 is installed. scripts/build installs Qt and builds it.");
}

}  // namespace

Command view_command() {
  std::vector<Option> own = window_options();
  own.insert(own.begin(), {.name = "TRACE", .help = "One trace to explore, or two to compare", .many = true});
  return {"view", "Open the desktop timeline", "spillcast view predicted.json measured.json",
          scenario_options(own), run_view};
}

}  // namespace spillcast
