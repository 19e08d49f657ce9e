#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/text/terminal.hpp"

namespace spillcast {

/// The columns that UTF-8 text takes, colour codes aside.
int display_width(std::string_view text);
std::string repeated(std::string_view piece, int count);
/// Adds spaces on the right, up to `width`.
std::string padded(std::string_view text, int width);
/// Plain text cut to `width`, with an ellipsis if it was longer.
std::string shortened(std::string_view text, int width);

/// Whole lines of at most `width` columns, broken at spaces. The first starts with `lead`, and the others
/// line up under its end.
std::string wrapped(std::string_view text, int width, std::string_view lead = {});
/// The same for pieces that are never broken, with `gap` between them.
std::string flowed(const std::vector<std::string>& pieces, std::string_view gap, int width,
                   std::string_view lead);

/// "████▌·····", `width` columns in all, filled to `share` of 0 to 1.
std::string bar(double share, int width, const Terminal& terminal, Ink ink = Ink::plain);

/// "42%", with "<1%" and ">99%" for what would round to nothing or everything.
std::string percent(double share);

using TableRow = std::vector<std::string>;

/// Whole lines, with columns two spaces apart. `alignment` has an 'l' or 'r' for each column; any further
/// column is 'l'. Cells may be painted. Pass users' text through `printable` first.
std::string table(const std::vector<TableRow>& rows, std::string_view alignment = {}, int indent = 0);

/// The same under a bold header.
std::string table(const TableRow& header, std::vector<TableRow> rows, std::string_view alignment,
                  const Terminal& terminal, int indent = 0);

/// An empty line, a bold title with `aside` after it, and `body`. Nothing where `body` is empty.
std::string section(const std::string& title, const std::string& body, const Terminal& terminal,
                    const std::string& aside = {});

/// Whole lines. The sentences may hold users' text.
std::string bullets(const std::vector<std::string>& sentences, const Terminal& terminal);

}  // namespace spillcast
