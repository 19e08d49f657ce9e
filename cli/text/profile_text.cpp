#include "cli/text/profile_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/text/layout.hpp"

namespace spillcast {
namespace {

constexpr int bar_width = 24;

std::string time_cell(Nanoseconds time) {
  return time == 0 ? "-" : format_duration(to_seconds(time));
}

double share_of(Nanoseconds part, Nanoseconds whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

std::string heading(std::string_view text, const Terminal& terminal) {
  return '\n' + terminal.paint(Ink::bold, text) + '\n';
}

/// A row with a bar, unless there is no time to show.
void add_bar(std::vector<TableRow>& rows, std::string_view name, Nanoseconds time, Nanoseconds whole, Ink ink,
             const Terminal& terminal) {
  if (time <= 0) return;
  const double share = share_of(time, whole);
  rows.push_back({std::string(name), time_cell(time), percent(share), bar(share, bar_width, terminal, ink)});
}

std::string sizes_of(const CopyClass& group) {
  const auto size = [](Bytes bytes) {
    return bytes >= mib ? fmt::format("{} MiB", bytes / mib) : fmt::format("{} KiB", bytes / kib);
  };
  if (group.bytes_below == 0) return "no size given";
  if (group.least_bytes <= 1) return "under " + size(group.bytes_below);
  return size(group.least_bytes) +
         (group.bytes_below > max_bytes ? " or more" : " to " + size(group.bytes_below));
}

std::string copies_text(const DeviceProfile& device, const Terminal& terminal) {
  if (device.copy_classes.empty()) return {};
  std::vector<TableRow> rows;
  for (const CopyClass& group : device.copy_classes) {
    const double rate = group.time > 0 ? static_cast<double>(group.bytes) / to_seconds(group.time) : 0;
    rows.push_back({group.to_device ? "to GPU" : "to host",
                    group.pages == HostPages::unknown ? "-" : std::string(name_of(group.pages)),
                    sizes_of(group), std::to_string(group.copies),
                    group.bytes > 0 ? format_size(group.bytes) : "-", time_cell(group.time),
                    rate > 0 ? format_rate(rate) : "-",
                    rate > 0 && group.link_bytes_per_s > 0 ? percent(rate / group.link_bytes_per_s) : "-"});
  }
  return fmt::format("\n  Copies ran for {}, of which {} was hidden behind kernels.\n",
                     format_duration(to_seconds(device.copy_busy)),
                     percent(share_of(device.overlap, device.copy_busy))) +
         table({"Way", "Memory", "Sizes", "Copies", "Bytes", "Time", "Rate", "Of link"}, std::move(rows),
               "lllrrrrr", terminal, 2);
}

std::string device_text(const DeviceProfile& device, bool with_rank, const Terminal& terminal) {
  std::string title = fmt::format("GPU {}", device.gpu.device);
  if (with_rank) title += fmt::format(" of rank {}", device.gpu.rank);
  if (!device.gpu.name.empty()) title += ", " + shortened(printable(device.gpu.name), 40);
  if (!device.link.empty()) title += ", " + device.link;
  title += fmt::format(": {} {} in {}", device.kernels, device.kernels == 1 ? "kernel" : "kernels",
                       format_duration(to_seconds(device.span)));
  std::vector<TableRow> rows;
  add_bar(rows, "Compute", device.compute, device.span, Ink::green, terminal);
  add_bar(rows, "Exposed communication", device.exposed_communication, device.span, Ink::magenta, terminal);
  add_bar(rows, "Exposed copies", device.exposed_copies, device.span, Ink::yellow, terminal);
  add_bar(rows, "Fills and copies within", device.other_memory, device.span, Ink::cyan, terminal);
  add_bar(rows, "Idle", device.idle, device.span, Ink::red, terminal);
  return heading(title, terminal) + table(rows, "lrr", 2) + copies_text(device, terminal);
}

std::string findings_text(const TraceProfile& profile, const std::string& path, const Terminal& terminal) {
  if (profile.devices.empty()) return {};
  if (profile.findings.empty())
    return heading("Findings", terminal) +
           "  None: no known fix would save a hundredth of the GPU's working time.\n";
  std::string text = heading("Findings, each with what a replay of its fix alone saves", terminal);
  int number = 0;
  for (const Finding& finding : profile.findings) {
    const std::string saving = fmt::format("saves {} ({})", format_duration(finding.saving_s),
                                           percent(finding.saving_s / to_seconds(profile.span)));
    text += fmt::format("{}  {}. {}: {}\n", number > 0 ? "\n" : "", number + 1,
                        terminal.paint(Ink::bold, finding.title), terminal.paint(Ink::green, saving));
    text += wrapped(printable(finding.evidence), terminal.width, "     ") +
            wrapped(finding.fix, terminal.width, "     Fix: ");
    text += fmt::format("     Try: spillcast replay {} --fix {}\n", printable(shell_quoted(path)),
                        name_of(finding.kind));
    ++number;
  }
  return text;
}

std::string names_text(std::string_view title, const std::vector<NamedTime>& names,
                       const Terminal& terminal) {
  if (names.empty()) return {};
  std::vector<TableRow> rows;
  rows.reserve(names.size());
  for (const NamedTime& row : names) {
    const std::string_view name = std::string_view(row.name).substr(row.name.starts_with("void ") ? 5 : 0);
    rows.push_back(
        {time_cell(row.time), std::to_string(row.count), shortened(printable(name), terminal.width - 24)});
  }
  return '\n' + table({"Time", "Count", std::string(title)}, std::move(rows), "rrl", terminal, 2);
}

std::string path_text(const TraceProfile& profile, const Terminal& terminal) {
  constexpr auto names =
      name_list("Kernels", "Communication", "Copies", "Fills and copies within", "Disk", "Compute on the CPU",
                "Host", "Launch and wake-up latency", "Delays with no cause shown");
  const CriticalPath& path = profile.critical_path;
  if (profile.devices.empty() && profile.top_kernels.empty()) return {};
  std::vector<TableRow> rows;
  for (std::size_t part = 0; part < names.size(); ++part)
    add_bar(rows, names[part], path.parts[part], profile.span, Ink::blue, terminal);
  return heading("Critical path", terminal) + table(rows, "lrr", 2) +
         names_text("Longest on the path", path.top_work, terminal);
}

std::string marked_ranges_text(const char* title, const std::vector<RangeProfile>& ranges, int top,
                               bool with_rank, const Terminal& terminal) {
  std::vector<TableRow> rows;
  for (const RangeProfile& row : ranges) {
    if (std::ssize(rows) == top) break;
    const std::string name = (with_rank ? fmt::format("rank {}: ", row.rank) : "") + printable(row.name);
    rows.push_back({shortened(name, terminal.width - 62), std::to_string(row.count), time_cell(row.time),
                    std::to_string(row.kernels), time_cell(row.compute), time_cell(row.communication),
                    time_cell(row.copies)});
  }
  if (rows.empty()) return {};
  const std::size_t more = ranges.size() - rows.size();
  return heading(fmt::format("{}s, with the work that each launched", title), terminal) +
         table({title, "Count", "Time", "Kernels", "Compute", "Comm.", "Copies"}, std::move(rows), "lrrrrrr",
               terminal, 2) +
         (more > 0 ? fmt::format("  And {} more: see --top or --json.\n", more) : "");
}

std::string profile_verdict(const TraceProfile& profile) {
  const std::string span = format_duration(to_seconds(profile.span));
  if (profile.devices.empty()) return fmt::format("The trace covers {}, with no GPU activity.", span);
  double computing = 0;
  for (const DeviceProfile& device : profile.devices) computing += share_of(device.compute, profile.span);
  const std::size_t count = profile.devices.size();
  return fmt::format("{} for {} of {}.",
                     count == 1 ? "The GPU computed" : fmt::format("On average, the {} GPUs computed", count),
                     percent(computing / static_cast<double>(count)), span);
}

/// Small findings would otherwise pass for the reason why such a trace is slow.
std::string unexplained_text(const TraceProfile& profile, const Terminal& terminal) {
  if (profile.devices.empty()) return {};
  double saving_s = 0;
  for (const Finding& finding : profile.findings) saving_s += finding.saving_s;
  const auto stays_most = [&](Nanoseconds DeviceProfile::*part) {
    const Nanoseconds least = std::ranges::min(profile.devices, {}, part).*part;
    return least > profile.span / 2 && saving_s <= to_seconds(least) / 2;
  };
  if (stays_most(&DeviceProfile::exposed_copies)) {
    return wrapped(
        "Most of the time goes to copies, and the findings save little of that. Move fewer bytes (keep "
        "more on the GPU, use a smaller type, or a larger batch for each copy), or use a faster link: "
        "`spillcast replay` with --speed link=2 shows the gain.",
        terminal.width);
  }
  if (!stays_most(&DeviceProfile::idle)) return {};
  return wrapped(
      "Most of the time is idle, and the findings explain little of that. If the trace includes start-up, "
      "record it again after a few steps of warm-up.",
      terminal.width);
}

}  // namespace

std::string profile_text(const TraceProfile& profile, const std::string& path, int top,
                         const Terminal& terminal) {
  const bool with_rank =
      !profile.devices.empty() && profile.devices.front().gpu.rank != profile.devices.back().gpu.rank;
  std::string text =
      terminal.paint(Ink::bold, profile_verdict(profile)) + '\n' + unexplained_text(profile, terminal);
  const auto shown = std::min<std::ptrdiff_t>(std::ssize(profile.devices), std::max(top, 1));
  for (std::ptrdiff_t index = 0; index < shown; ++index)
    text += device_text(profile.devices[index], with_rank, terminal);
  if (shown < std::ssize(profile.devices))
    text += fmt::format("\nAnd {} more GPUs: see --top or --json.\n", std::ssize(profile.devices) - shown);
  text += findings_text(profile, path, terminal) + path_text(profile, terminal);
  const std::string names =
      names_text("Kernel", profile.top_kernels, terminal) +
      names_text(profile.top_kernels.empty() ? "Span" : "Driver call", profile.top_host_spans, terminal);
  if (!names.empty()) text += heading("Longest in all", terminal) + names.substr(1);
  if (!profile.devices.empty() && !profile.top_host_spans.empty() &&
      profile.top_host_spans[0].time > profile.span)
    text += "  Calls and ranges count on every thread, and also before and after the GPU's work.\n";
  text += marked_ranges_text("Step", profile.steps, top, with_rank, terminal) +
          marked_ranges_text("Range", profile.ranges, top, with_rank, terminal);
  return text + trace_notes_text(profile.notes, profile.repairs, terminal);
}

}  // namespace spillcast
