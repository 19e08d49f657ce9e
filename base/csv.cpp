#include "base/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"

namespace spillcast {
namespace {

constexpr int most_title_lines = 100;
constexpr std::size_t most_columns = 1000;
constexpr std::size_t most_rows = 200'000;
/// The key column is looked for in this much of a line.
constexpr std::size_t searched_bytes = 64 * kib;
constexpr std::size_t longest_number = 400;

std::string column_name(std::string_view cell) {
  std::string name = lower_case(trim(cell));
  std::erase(name, '"');
  std::ranges::replace(name, ' ', '_');
  return name;
}

/// Whether `digits` reads as thousands, as "12,345" does and "0,123" and "1,5" do not.
bool is_grouped(std::string_view digits, char mark) {
  if (digits.starts_with('-')) digits.remove_prefix(1);
  const std::vector<std::string_view> groups = split(digits, mark);
  const auto is_triple = [](std::string_view group) {
    return group.size() == 3 && group.find_first_not_of("0123456789") == std::string_view::npos;
  };
  return groups.size() > 1 && !digits.starts_with('0') && !groups[0].empty() && groups[0].size() <= 3 &&
         std::all_of(groups.begin() + 1, groups.end(), is_triple);
}

/// "1 024" as "1024", whichever kind of space it holds.
std::string without_grouping_spaces(std::string_view cell) {
  std::string text(cell);
  if (text.find_first_of(" \xa0\xaf") == std::string::npos) return text;
  for (const std::string_view space : {"\u00a0", "\u202f"}) {
    for (std::size_t at = 0; (at = text.find(space, at)) != std::string::npos;)
      text.replace(at, space.size(), " ");
  }
  if (is_grouped(std::string_view(text).substr(0, text.find_first_of(".,")), ' ')) std::erase(text, ' ');
  return text;
}

/// `cell` with a decimal point and no grouping, or nothing if it could be either 1.234 or 1234.
std::optional<std::string> plain_number(std::string_view cell, char separator, bool whole) {
  if (cell.size() > longest_number) return std::string(cell);
  std::string plain = without_grouping_spaces(cell.substr(cell.starts_with('+') ? 1 : 0));
  const std::size_t comma = plain.find(',');
  const std::size_t point = plain.find('.');
  if (is_grouped(std::string_view(plain).substr(0, point), ',')) {
    const bool lone_comma = point == std::string::npos && comma == plain.rfind(',');
    if (lone_comma && separator != ',' && (!whole || plain.ends_with("000"))) return std::nullopt;
    std::erase(plain, ',');
    return plain;
  }
  if (is_grouped(std::string_view(plain).substr(0, comma), '.')) {
    const bool lone_point = comma == std::string::npos && point == plain.rfind('.');
    if (lone_point && whole && separator == ';' && plain.ends_with("000")) return std::nullopt;
    if (!lone_point || (whole && separator == ';')) std::erase(plain, '.');
  }
  std::ranges::replace(plain, ',', '.');
  return plain;
}

}  // namespace

std::string CsvRow::where(std::string_view column) const {
  return fmt::format("{}, line {}{}{}", table_->source_, line_, column.empty() ? "" : ", ", column);
}

bool CsvRow::has(std::string_view column) const {
  return table_->has(column);
}

std::string_view CsvRow::find(std::string_view column) const {
  // Such cells are shifted, so that any of them would be a guess.
  if (cells_ > table_->columns_.size()) {
    throw bad_input(where(), fmt::format("{} cells under {} columns", cells_, table_->columns_.size()),
                    "Put a cell that holds the separator in double quotes.");
  }
  const std::optional<std::size_t> index = table_->index_of(column);
  return index && *index < cells_ ? table_->cells_[first_cell_ + *index] : std::string_view();
}

std::string_view CsvRow::text(std::string_view column) const {
  const std::string_view cell = find(column);
  if (cell.empty()) throw bad_input(where(column), "the cell is empty", "Fill it in.");
  return cell;
}

double CsvRow::parse(std::string_view column, bool whole) const {
  const std::string_view cell = text(column);
  const std::optional<std::string> plain = plain_number(cell, table_->separator_, whole);
  if (!plain) {
    throw bad_input(where(column), in_quotes(cell) + " could be a fraction or thousands",
                    "Write it with a decimal point and no grouping.");
  }
  double value = 0;
  const char* end = plain->data() + plain->size();
  const std::from_chars_result result = std::from_chars(plain->data(), end, value);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(value)) {
    throw bad_input(where(column), in_quotes(cell) + " is not a number",
                    "Write one such as 4096 or 1.5e-4, with no unit.");
  }
  return value;
}

double CsvRow::number_within(std::string_view column, double lowest, double highest,
                             std::string_view advice) const {
  const double value = number(column);
  if (value >= lowest && value <= highest) return value;
  throw bad_input(where(column), in_quotes(text(column)) + " is not plausible",
                  fmt::format("{} {:g} to {:g}.", advice, lowest, highest));
}

double CsvRow::number(std::string_view column) const {
  return parse(column, false);
}

std::int64_t CsvRow::integer(std::string_view column, std::int64_t lowest, std::int64_t highest) const {
  const double value = parse(column, true);
  if (value == std::floor(value) && value >= static_cast<double>(lowest) &&
      value <= static_cast<double>(highest)) {
    return static_cast<std::int64_t>(value);
  }
  throw bad_input(where(column), in_quotes(text(column)) + " is out of range",
                  fmt::format("Use a whole number from {} to {}.", lowest, highest));
}

CsvTable::CsvTable(std::string text, std::string source, std::string_view key_column)
    : text_(std::move(text)), source_(std::move(source)) {
  find_header(key_column);
  const CsvRow header = read_row();
  for (const std::string_view cell : cells_) {
    std::string name = column_name(cell);
    if (!name.empty() && has(name)) {
      throw bad_input(header.where(), "two columns are named " + in_quotes(name), "Rename or remove one.");
    }
    columns_.push_back(std::move(name));
  }
  while (position_ < text_.size()) {
    const CsvRow row = read_row();
    if (holds_data(row)) {
      rows_.push_back(row);
    } else {
      cells_.resize(row.first_cell_);
    }
    if (rows_.size() > most_rows) {
      throw bad_input(source_, "more rows than the limit of " + format_number(most_rows), "Split the table.");
    }
  }
}

void CsvTable::require(const std::vector<std::string>& columns) const {
  std::vector<std::string> missing = columns;
  std::erase_if(missing, [&](const std::string& column) { return has(column); });
  if (missing.empty()) return;
  throw bad_input(fmt::format("{}, line {}", source_, header_line_), "no column " + join(missing, ", "),
                  "The header needs: " + join(columns, ", ") + ".");
}

std::optional<std::size_t> CsvTable::index_of(std::string_view column) const {
  const auto found = std::ranges::find(columns_, column);
  if (found == columns_.end()) return std::nullopt;
  return found - columns_.begin();
}

void CsvTable::find_header(std::string_view key_column) {
  const auto is_key = [&](std::string_view cell) { return column_name(cell) == key_column; };
  for (; position_ < text_.size() && line_ <= most_title_lines; ++line_) {
    const std::string_view rest = std::string_view(text_).substr(position_);
    const std::string_view line = rest.substr(0, rest.find('\n'));
    for (const char separator : {',', ';', '\t'}) {
      const std::vector<std::string_view> cells = split(line.substr(0, searched_bytes), separator);
      const auto filled = std::ranges::count_if(cells, [](auto cell) { return !trim(cell).empty(); });
      if (filled < 2 || std::ranges::none_of(cells, is_key)) continue;
      separator_ = separator;
      header_line_ = line_;
      return;
    }
    position_ += line.size() + 1;
  }
  throw bad_input(source_, "no header row has a column " + in_quotes(key_column),
                  "Give a CSV file whose first row names its columns.");
}

CsvRow CsvTable::read_row() {
  CsvRow row;
  row.table_ = this;
  row.first_cell_ = cells_.size();
  row.line_ = line_++;
  do {
    const std::string_view cell = read_cell();
    if (cells_.size() - row.first_cell_ < most_columns) {
      cells_.push_back(cell);
    } else if (!cell.empty()) {
      throw bad_input(row.where(), "more columns than the limit of " + format_number(most_columns),
                      "Remove the others.");
    }
  } while (position_ < text_.size() && text_[position_++] == separator_);
  while (cells_.size() > row.first_cell_ && cells_.back().empty()) cells_.pop_back();
  row.cells_ = cells_.size() - row.first_cell_;
  return row;
}

// Quotes are removed in place, so that every cell is a view of `text_`.
std::string_view CsvTable::read_cell() {
  while (position_ < text_.size() && text_[position_] == ' ') ++position_;
  const std::size_t start = position_;
  const int first_line = line_ - 1;
  std::size_t end = start;
  bool quoted = position_ < text_.size() && text_[position_] == '"';
  for (position_ += quoted ? 1 : 0; position_ < text_.size(); ++position_) {
    const char letter = text_[position_];
    if (!quoted && (letter == separator_ || letter == '\n')) break;
    if (letter == '\n') ++line_;
    if (quoted && letter == '"') {
      quoted = text_[position_ + 1] == '"';
      if (!quoted) continue;
      ++position_;
    }
    text_[end++] = letter;
  }
  if (quoted) {
    throw bad_input(fmt::format("{}, line {}", source_, first_line), "a double quote is never closed",
                    "Close it, or check that the file was saved whole.");
  }
  return trim(std::string_view(text_).substr(start, end - start));
}

bool CsvTable::holds_data(const CsvRow& row) const {
  if (row.cells_ == 0 || cells_[row.first_cell_].starts_with('#')) return false;
  if (row.cells_ == 1 && cells_[row.first_cell_] == "```") return false;  // pasted from Markdown
  for (std::size_t index = 0; index < std::min(row.cells_, columns_.size()); ++index) {
    if (column_name(cells_[row.first_cell_ + index]) != columns_[index]) return true;
  }
  return false;  // the header again, as where files were joined
}

}  // namespace spillcast
