#include "cli/text/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace spillcast {
namespace {

bool continues_letter(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0) == 0x80;
}

}  // namespace

int display_width(std::string_view text) {
  int width = 0;
  bool in_escape = false;
  for (const char byte : text) {
    if (in_escape || byte == '\x1b') {
      in_escape = byte != 'm';
    } else if (!continues_letter(byte)) {
      ++width;
    }
  }
  return width;
}

std::string repeated(std::string_view piece, int count) {
  std::string text;
  for (int index = 0; index < count; ++index) text += piece;
  return text;
}

std::string padded(std::string_view text, int width) {
  return std::string(text) + repeated(" ", width - display_width(text));
}

std::string shortened(std::string_view text, int width) {
  if (display_width(text) <= width) return std::string(text);
  std::size_t end = 0;
  for (int letters = 0; continues_letter(text[end]) || ++letters < width;) ++end;
  return std::string(text.substr(0, end)) + "…";
}

std::string flowed(const std::vector<std::string>& pieces, std::string_view gap, int width,
                   std::string_view lead) {
  const int indent = display_width(lead);
  std::string lines(lead);
  int column = indent;
  for (const std::string& piece : pieces) {
    if (column > indent) {
      column += display_width(gap);
      const bool room = column + display_width(piece) <= width;
      lines += room ? std::string(gap) : "\n" + repeated(" ", indent);
      if (!room) column = indent;
    }
    lines += piece;
    column += display_width(piece);
  }
  return lines + "\n";
}

std::string wrapped(std::string_view text, int width, std::string_view lead) {
  const std::vector<std::string_view> words = split(text, ' ');
  return flowed({words.begin(), words.end()}, " ", width, lead);
}

std::string bar(double share, int width, const Terminal& terminal, Ink ink) {
  const int halves = share > 0 ? std::max<int>(1, std::lround(std::min(share, 1.0) * 2 * width)) : 0;
  return terminal.paint(ink, repeated("█", halves / 2) + repeated("▌", halves % 2)) +
         terminal.paint(Ink::dim, repeated("·", width - (halves + 1) / 2));
}

std::string percent(double share) {
  if (share > 0 && share < 0.005) return "<1%";
  if (share >= 0.995 && share < 0.9995) return ">99%";
  return fmt::format("{:.0f}%", 100 * share);
}

std::string table(const std::vector<TableRow>& rows, std::string_view alignment, int indent) {
  std::vector<int> widths;
  for (const TableRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], display_width(row[column]));
    }
  }
  std::string lines;
  for (const TableRow& row : rows) {
    std::string line = repeated(" ", indent);
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string gap = repeated(" ", widths[column] - display_width(row[column]));
      const bool right = column < alignment.size() && alignment[column] == 'r';
      line += (right ? gap + row[column] : row[column] + gap) + "  ";
    }
    lines += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return lines;
}

std::string table(const TableRow& header, std::vector<TableRow> rows, std::string_view alignment,
                  const Terminal& terminal, int indent) {
  for (std::string& cell : *rows.insert(rows.begin(), header)) cell = terminal.paint(Ink::bold, cell);
  return table(rows, alignment, indent);
}

std::string section(const std::string& title, const std::string& body, const Terminal& terminal,
                    const std::string& aside) {
  if (body.empty()) return "";
  const std::string heading = terminal.paint(Ink::bold, title);
  return "\n" + (aside.empty() ? heading + "\n" : wrapped(aside, terminal.width, heading + " ")) + body;
}

std::string bullets(const std::vector<std::string>& sentences, const Terminal& terminal) {
  std::string text;
  for (const std::string& sentence : sentences) text += wrapped(printable(sentence), terminal.width, "  • ");
  return text;
}

}  // namespace spillcast
