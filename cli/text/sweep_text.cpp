#include "cli/text/sweep_text.hpp"

#include <algorithm>

#include "api/sweep_report.hpp"
#include "base/text.hpp"
#include "cli/text/layout.hpp"
#include "cli/text/prediction_text.hpp"

namespace spillcast {

std::string sweep_text(const Sweep& sweep, const Terminal& terminal) {
  const SweepReport report = report_of(sweep);
  TableRow header;
  TableRow units;
  std::string alignment;
  for (const SweepReport::Column& column : report.columns) {
    header.push_back(printable(column.title));
    units.push_back(terminal.paint(Ink::dim, column.unit));
    alignment += column.is_number ? 'r' : 'l';
  }
  std::vector<TableRow> rows;
  if (std::ranges::any_of(units, [](const std::string& unit) { return !unit.empty(); }))
    rows.push_back(units);
  for (const SweepReport::Row& row : report.rows) {
    TableRow& cells = rows.emplace_back();
    for (const std::string& cell : row.cells) cells.push_back(printable(cell));
    if (!sweep.points[row.point].prediction.fits)
      cells.back() = terminal.paint(Ink::red, "✗ " + cells.back());
  }
  std::string text = wrapped(printable("Predicted: " + sweep.subject), terminal.width) + "\n" +
                     table(header, std::move(rows), alignment, terminal) + "\n";
  for (const std::string& finding : report.findings) text += wrapped(printable(finding), terminal.width);
  if (std::ranges::any_of(sweep.points, [](const SweepPoint& point) { return !point.command.empty(); })) {
    text += "--csv and --json give each point's command.\n";
  }
  return text + assumptions_section(report.assumptions, terminal);
}

}  // namespace spillcast
