#include "cli/text/sketch_text.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/text/layout.hpp"

namespace spillcast {
namespace {

struct Cell {
  /// The share of the cell in which the lane is busy.
  double covered = 0;
  /// The layer of the stretch that covers the most of it.
  int layer = 0;
  double longest = 0;

  bool solid() const { return covered >= 0.5; }
};

std::vector<Cell> lane_cells(const StepSketch::Lane& lane, double seconds, int width) {
  std::vector<Cell> cells(width);
  for (const StepSketch::Busy& busy : lane.busy) {
    const double start = std::clamp(busy.start / seconds, 0.0, 1.0) * width;
    const double end = std::clamp(busy.end / seconds, 0.0, 1.0) * width;
    for (int index = static_cast<int>(start); index < end; ++index) {
      Cell& cell = cells[index];
      const double overlap = std::min(end, index + 1.0) - std::max<double>(start, index);
      cell.covered += overlap;
      if (overlap > cell.longest) cell = {cell.covered, busy.layer, overlap};
    }
  }
  return cells;
}

/// Solid cells of one layer.
std::string stretch_text(int layer, int count, const Terminal& terminal) {
  const bool even = layer % 2 == 0;
  const std::string number = std::to_string(layer);
  const int digits = layer >= 0 && count >= std::ssize(number) + 2 ? std::ssize(number) : 0;
  return terminal.paint(even ? Ink::blue : Ink::cyan,
                        number.substr(0, digits) + repeated(even ? "█" : "▓", count - digits));
}

std::string lane_text(const std::vector<Cell>& cells, const Terminal& terminal) {
  // Less than this is a rounding error at the edge of a neighbour.
  constexpr double trace = 1e-6;
  std::string text;
  for (auto cell = cells.begin(); cell != cells.end();) {
    if (!cell->solid()) {
      const bool idle = cell->covered < trace;
      text += terminal.paint(idle ? Ink::dim : Ink::blue, idle ? "·" : "|");
      ++cell;
      continue;
    }
    const auto differs = [&](const Cell& next) { return !next.solid() || next.layer != cell->layer; };
    const auto end = std::find_if(cell, cells.end(), differs);
    text += stretch_text(cell->layer, end - cell, terminal);
    cell = end;
  }
  return text;
}

}  // namespace

std::string sketch_text(const StepSketch& sketch, const Terminal& terminal) {
  if (sketch.lanes.empty() || !(sketch.seconds > 0)) return "";
  int indent = 0;
  for (const StepSketch::Lane& lane : sketch.lanes) indent = std::max(indent, display_width(lane.name) + 4);
  const int width = std::clamp(terminal.width - indent, 20, 72);
  std::string text;
  for (const StepSketch::Lane& lane : sketch.lanes) {
    text += padded("  " + printable(lane.name), indent) +
            lane_text(lane_cells(lane, sketch.seconds, width), terminal) + "\n";
  }
  const std::string end = " " + format_duration(sketch.seconds);
  const std::string margin = repeated(" ", indent);
  return text + margin +
         terminal.paint(Ink::dim, "0 " + repeated("─", width - 2 - display_width(end)) + end) + "\n" +
         terminal.paint(Ink::dim, margin + "numbers are layers   | brief work   · idle") + "\n";
}

}  // namespace spillcast
