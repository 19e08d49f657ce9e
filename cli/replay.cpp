#include "api/replay.hpp"

#include "cli/command.hpp"
#include "cli/text/profile_text.hpp"

namespace spillcast {
namespace {

WhatIf what_if_of(const Arguments& arguments) {
  WhatIf what_if{.recorded_on = arguments.value("--recorded-on")};
  for (const auto& [name, value] : arguments.given) {
    if (name == "--speed") {
      const std::size_t equals = value.find('=');
      if (equals == std::string::npos) {
        throw bad_input(name, in_quotes(value) + " is not PART=TIMES", "Write it as --speed link=2.");
      }
      set_speed(what_if, {value.substr(0, equals), value.substr(equals + 1)});
    }
    if (name == "--set") set_hardware(what_if, parse_setting(value));
    if (name == "--gpu" || name == "--pcie")
      set_hardware(what_if, {"machine." + name.substr(2), value, name});
    if (name == "--fix") what_if.fixes.push_back(parse_name<FindingKind>(value, name));
    if (name == "--pinned") what_if.fixes.push_back(FindingKind::pageable_copies);
    if (name == "--copy-stream") what_if.fixes.push_back(FindingKind::copies_on_compute_stream);
  }
  return what_if;
}

int run_replay(const Arguments& arguments) {
  const std::string path = arguments.value("TRACE");
  const std::string out_path = arguments.path("--trace");
  ProgressBar bar;
  const Replay replay = replay_file(path, what_if_of(arguments), out_path, [&](double share) {
    bar.show(share, "Reading the trace");
    return true;
  });
  bar.clear();
  print(arguments.json() ? to_json(replay) + '\n' : replay_text(replay, path, out_path, standard_output()));
  return 0;
}

}  // namespace

Command replay_command() {
  return {"replay",
          "Simulate a recorded trace on other hardware, or with a fix",
          "spillcast replay trace.json.gz --speed link=2 --trace faster.json",
          {{"TRACE", "", "Any trace that profile reads", true},
           {"--speed", "PART=TIMES", "Make link, kernel, host, network or disk so many times as fast"},
           {"--gpu", "NAME", "Another GPU of the catalogue"},
           {"--pcie", "LINK", "Another slot, such as \"5.0 x16\""},
           {"--set", "KEY=VALUE", "The same, as machine.gpu or machine.pcie"},
           {"--pinned", "", "Pinned memory in place of pageable"},
           {"--copy-stream", "", "Copies on streams of their own"},
           {"--fix", "FINDING", "Take a finding of profile as fixed, such as launch_bound"},
           {"--recorded-on", "GPU", "The GPU that ran it, where the trace does not say"},
           {"--trace", "OUT", "Write the replayed trace, for view and compare"}},
          run_replay};
}

}  // namespace spillcast
