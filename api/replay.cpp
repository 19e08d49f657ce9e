#include "api/replay.hpp"

#include <array>
#include <charconv>
#include <filesystem>

#include "api/detail/output_paths.hpp"
#include "base/value_lists.hpp"
#include "profiler/replay/replay.hpp"
#include "sim/machine/link.hpp"

namespace spillcast {
namespace {

enum class Part : std::uint8_t { link, kernel, host, network, disk };

constexpr auto names_of(Part /*tag*/) {
  return name_list("link", "kernel", "host", "network", "disk");
}

constexpr std::array speed_members{&Speeds::link, &Speeds::kernel, &Speeds::host, &Speeds::network,
                                   &Speeds::disk};

void check_speed(double speed, std::string_view text, const std::string& where) {
  if (speed >= 1e-3 && speed <= 1e6) return;
  throw bad_input(
      where, in_quotes(text) + " is not a speed",
      "Say how many times as fast, from 0.001 to 1000000: 2 halves the time, and 0.5 doubles it.");
}

void check_changes(const WhatIf& what_if) {
  for (std::size_t part = 0; part < speed_members.size(); ++part) {
    const double speed = what_if.speeds.*speed_members[part];
    check_speed(speed, std::to_string(speed), "--speed " + std::string(names_of(Part{})[part]));
  }
  if (!what_if.gpu.empty()) find_gpu(what_if.gpu, "machine.gpu");
  if (!what_if.pcie.empty()) parse_slot(what_if.pcie, "machine.pcie");
  if (!what_if.recorded_on.empty()) find_gpu(what_if.recorded_on, "--recorded-on");
}

}  // namespace

void set_speed(WhatIf& what_if, const Setting& speed) {
  const Part part = parse_name<Part>(speed.key, "--speed");
  std::string_view text = trim(speed.value);
  if (text.ends_with('x')) text.remove_suffix(1);
  double number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ptr != text.data() + text.size())
    number = 0;
  check_speed(number, speed.value, "--speed " + std::string(name_of(part)));
  what_if.speeds.*speed_members[static_cast<std::size_t>(part)] = number;
}

void set_hardware(WhatIf& what_if, const Setting& setting) {
  const std::string where = setting.source.empty() ? setting.key : setting.source;
  std::string_view value = trim(setting.value);
  if (value.size() >= 2 && value.front() == '"' && value.back() == '"')
    value = value.substr(1, value.size() - 2);
  if (setting.key == "machine.gpu") {
    what_if.gpu = find_gpu(value, where).name;
  } else if (setting.key == "machine.pcie") {
    parse_slot(value, where);
    what_if.pcie = value;
  } else {
    throw bad_input(printable(where), "a trace does not show what this key would change",
                    "Set machine.gpu or machine.pcie, or scale a part with --speed, as in --speed link=2.");
  }
}

Replay replay_trace(const Trace& trace, const WhatIf& what_if, Trace* replayed) {
  check_changes(what_if);
  return replay::replay_with(replay::Subject(trace, what_if.recorded_on), what_if, replayed);
}

Replay replay_file(const std::string& path, const WhatIf& what_if, const std::string& out_path,
                   const ReadProgress& progress) {
  check_changes(what_if);
  if (out_path.empty()) return replay_trace(read_trace(path, progress), what_if);
  check_output_paths({out_path}, {path});
  Trace trace = read_trace(path, progress);
  if (trace.info().title.empty())
    trace.info().title = printable(std::filesystem::path(path).filename().string());
  Trace replayed;
  Replay result = replay_trace(trace, what_if, &replayed);
  write_trace(replayed, out_path);
  return result;
}

std::string to_json(const Replay& replay) {
  return to_json(Value::object()
                     .set("version", 1)
                     .set("measured_s", replay.measured_s)
                     .set("replayed_s", replay.replayed_s)
                     .set("unchanged_s", replay.unchanged_s)
                     .set("range_s", replay.range_s
                                         ? list_of(*replay.range_s, [](double end) { return Value(end); })
                                         : Value())
                     .set("inferred_share", replay.inferred_share)
                     .set("fixed_delay_share", replay.fixed_delay_share)
                     .set("changes", list_of(replay.changes))
                     .set("not_scaled", list_of(replay.not_scaled))
                     .set("repairs", counts_of(replay.repairs))
                     .set("notes", list_of(replay.notes)));
}

}  // namespace spillcast
