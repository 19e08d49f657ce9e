#include <fmt/format.h>

#include <cmath>

#include "cli/text/layout.hpp"
#include "cli/text/profile_text.hpp"

namespace spillcast {
namespace {

std::string replay_verdict(const Replay& replay) {
  const std::string start = fmt::format("Replayed {}, measured {}", format_duration(replay.replayed_s),
                                        format_duration(replay.measured_s));
  const double saving = replay.measured_s - replay.replayed_s;
  if (replay.changes.empty()) return start + ", with nothing changed.";
  if (std::abs(saving) <= 5e-4 * replay.measured_s) return start + ": no faster and no slower.";
  return fmt::format("{}: {} {} ({:.2f} times as fast).", start, format_duration(std::abs(saving)),
                     saving > 0 ? "less" : "more", replay.measured_s / replay.replayed_s);
}

}  // namespace

std::string trace_notes_text(const std::vector<std::string>& notes,
                             const std::map<std::string, std::int64_t>& repairs, const Terminal& terminal) {
  std::vector<std::string> counts;
  counts.reserve(repairs.size());
  for (const auto& [what, count] : repairs) counts.push_back(fmt::format("{}: {}", what, count));
  return section("Notes", bullets(notes, terminal), terminal) +
         section("Repaired or dropped while reading", bullets(counts, terminal), terminal);
}

std::string replay_text(const Replay& replay, const std::string& path, const std::string& out_path,
                        const Terminal& terminal) {
  std::string text = terminal.paint(Ink::bold, replay_verdict(replay)) + '\n';
  if (replay.range_s && format_duration((*replay.range_s)[0]) != format_duration((*replay.range_s)[1])) {
    text +=
        wrapped(fmt::format("From {} to {}, depending on whether memory or arithmetic limits each kernel.",
                            format_duration((*replay.range_s)[0]), format_duration((*replay.range_s)[1])),
                terminal.width);
  }
  text += section("Changed", bullets(replay.changes, terminal), terminal) +
          section("Kept as recorded", bullets(replay.not_scaled, terminal), terminal);
  text += '\n' + wrapped(fmt::format("Of the measured time, {} rests on inferred dependencies, and {} is "
                                     "delays with no cause in the "
                                     "trace, which stay fixed.",
                                     percent(replay.inferred_share), percent(replay.fixed_delay_share)),
                         terminal.width);
  text += trace_notes_text(replay.notes, replay.repairs, terminal);
  if (!out_path.empty()) {
    text += fmt::format("\nTo see both: spillcast view {} {}\n", printable(shell_quoted(path)),
                        printable(shell_quoted(out_path)));
  }
  return text;
}

}  // namespace spillcast
