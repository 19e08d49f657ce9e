#include "cli/text/memory_bars.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/text/layout.hpp"

namespace spillcast {
namespace {

/// Each part has a pattern of its own, so that colour is never needed.
struct Look {
  std::string_view part;
  std::string_view label;
  std::string_view glyph;
  Ink ink;
};

constexpr std::array<Look, 10> looks{{{"weights", "weights", "█", Ink::blue},
                                      {"experts", "experts", "▓", Ink::cyan},
                                      {"kv", "KV cache", "▒", Ink::magenta},
                                      {"activations", "activations", "░", Ink::green},
                                      {"gradients", "gradients", "▒", Ink::magenta},
                                      {"optimizer", "optimizer", "▚", Ink::cyan},
                                      {"input", "input", ":", Ink::plain},
                                      {"buffers", "buffers", "=", Ink::yellow},
                                      {"runtime", "runtime", "+", Ink::plain},
                                      {"other programs", "other programs", "x", Ink::plain}}};

Look look_of(const MemoryPart& part) {
  const auto* known = std::ranges::find(looks, part.name, &Look::part);
  return known == looks.end() ? Look{part.name, part.name, "#", Ink::plain} : *known;
}

bool overflows(const MemoryUse& memory) {
  return memory.capacity && memory.used > *memory.capacity;
}

/// The cells between the brackets. However slight an overflow is, it gets a cell outside them.
int capacity_cells(const MemoryUse& memory, int width) {
  if (!overflows(memory)) return width;
  return std::min<int>(width * (static_cast<double>(*memory.capacity) / memory.used), width - 1);
}

/// The cells of each part, when `scale` bytes fill `width`. The largest part gives way so that each has one.
std::vector<int> part_cells(const MemoryUse& memory, double scale, int width) {
  std::vector<int> cells;
  double bytes = 0;
  int total = 0;
  for (const MemoryPart& part : memory.parts) {
    bytes += part.bytes;
    total +=
        cells.emplace_back(part.bytes > 0 ? std::max<int>(1, std::lround(width * (part.bytes / scale))) : 0);
  }
  if (cells.empty()) return cells;
  int& largest = cells[std::ranges::max_element(memory.parts, {}, &MemoryPart::bytes) - memory.parts.begin()];
  const int wanted = std::min<int>(width, std::lround(width * (bytes / scale)));
  largest = std::max(std::min(largest, 1), largest + wanted - total);
  return cells;
}

std::string memory_bar(const MemoryUse& memory, int width, const Terminal& terminal) {
  const double scale = std::max<Bytes>({memory.used, memory.capacity.value_or(0), 1});
  const int inside = capacity_cells(memory, width);
  const std::vector<int> cells = part_cells(memory, scale, width);
  std::string within;
  std::string beyond;
  int drawn = 0;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const Look look = look_of(memory.parts[index]);
    const int count = std::min(cells[index], width - drawn);
    const int fitting = std::clamp(inside - drawn, 0, count);
    within += terminal.paint(look.ink, repeated(look.glyph, fitting));
    beyond += repeated(look.glyph, count - fitting);
    drawn += count;
  }
  return "[" + within + terminal.paint(Ink::dim, repeated("·", inside - drawn)) +
         (memory.capacity ? "]" : " ") + terminal.paint(Ink::red, beyond);
}

std::string amount(const MemoryUse& memory) {
  return format_size(memory.used) + (memory.capacity ? " of " + format_size(*memory.capacity) : "");
}

std::string legend(const MemoryUse& memory, int indent, const Terminal& terminal) {
  std::vector<std::string> entries;
  for (const MemoryPart& part : memory.parts) {
    if (part.bytes == 0) continue;
    const Look look = look_of(part);
    entries.push_back(terminal.paint(look.ink, look.glyph) + " " + printable(look.label) + " " +
                      format_size(part.bytes));
  }
  return entries.empty() ? "" : flowed(entries, "   ", terminal.width, repeated(" ", indent));
}

}  // namespace

std::string memory_bars(std::span<const MemoryUse> memories, const Terminal& terminal) {
  int label_width = 0;
  int amount_width = 0;
  for (const MemoryUse& memory : memories) {
    label_width = std::max(label_width, display_width(memory.label));
    amount_width = std::max(amount_width, display_width(amount(memory)));
  }
  const int indent = 2 + label_width + 2;
  const int width = std::clamp(terminal.width - indent - 4 - amount_width, 10, 60);
  std::string text;
  for (const MemoryUse& memory : memories) {
    if (memory.used == 0 && !memory.capacity) continue;
    text += padded("  " + memory.label, indent) + memory_bar(memory, width, terminal) + "  " +
            terminal.paint(overflows(memory) ? Ink::red : Ink::plain, amount(memory)) + "\n";
    if (overflows(memory)) {
      const std::string excess = "▲ " + format_size(memory.used - *memory.capacity) + " too much";
      text +=
          repeated(" ", indent + 1 + capacity_cells(memory, width)) + terminal.paint(Ink::red, excess) + "\n";
    }
    text += legend(memory, indent + 1, terminal);
  }
  return text;
}

}  // namespace spillcast
