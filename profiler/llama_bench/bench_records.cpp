#include "profiler/llama_bench/bench_records.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/csv.hpp"
#include "base/field.hpp"

namespace spillcast {
namespace {

/// A fit predicts each test many times.
constexpr std::size_t most_records = 64;

BenchRecord& add_record(std::vector<BenchRecord>& records, std::string where) {
  if (records.size() == most_records)
    throw bad_input(where, "more tests than the limit of " + format_number(most_records), "Delete some.");
  return records.emplace_back(std::move(where));
}

/// Each object is parsed alone, so a list that was cut short, several lists, and log lines between them all
/// do.
std::vector<BenchRecord> json_records(std::string_view text, const std::string& path) {
  std::vector<BenchRecord> records;
  std::size_t start = std::string_view::npos;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quoted) {
      at += letter == '\\' ? 1 : 0;
      quoted = letter != '"' && letter != '\n';
    } else if (letter == '{') {
      start = at;
    } else if (letter == '"') {
      quoted = start != std::string_view::npos;
    } else if (letter == '}' && start != std::string_view::npos) {
      const std::string_view object = text.substr(start, at + 1 - start);
      start = std::string_view::npos;
      if (object.find("\"avg_ts\"") == std::string_view::npos) continue;
      BenchRecord& record = add_record(records, fmt::format("{}, test {}", path, records.size() + 1));
      const Value value = parse_json(object, record.where);
      for (const auto& [key, field] : Field(value, record.where).members()) {
        record.cells[key] =
            field.value().kind() == Value::Kind::text ? field.text() : to_json(field.value(), 0);
      }
    }
  }
  return records;
}

std::vector<BenchRecord> csv_records(const std::string& text, const std::string& path) {
  // Log lines hold commas too, but every line of the table has dozens of cells.
  constexpr int fewest_separators = 12;
  std::string kept;
  for (const std::string_view line : split(text, '\n')) {
    const auto separators = std::ranges::count_if(
        line, [](char letter) { return letter == ',' || letter == ';' || letter == '\t'; });
    kept += std::string(separators >= fewest_separators ? line : "") + '\n';
  }
  const CsvTable table(std::move(kept), path, "avg_ts");
  std::vector<BenchRecord> records;
  for (const CsvRow& row : table.rows()) {
    BenchRecord& record = add_record(records, row.where());
    for (const std::string& column : table.columns()) record.cells[column] = row.find(column);
    record.cells["avg_ts"] = fmt::format("{}", row.number("avg_ts"));
  }
  return records;
}

/// A pattern of -ot may hold bars of its own, but with no spaces round them.
std::vector<std::string> cells_of(std::string_view line) {
  std::vector<std::string> cells;
  const bool padded = line.starts_with("| ");
  for (const std::string_view piece : split(line.substr(1), '|')) {
    const bool continues = padded && !cells.empty() && !cells.back().ends_with(' ');
    if (continues) cells.back() += "|" + std::string(piece);
    if (!continues) cells.emplace_back(piece);
  }
  for (std::string& cell : cells) cell = std::string(trim(cell));
  return cells;
}

std::vector<BenchRecord> table_records(std::string_view text, const std::string& path) {
  std::vector<BenchRecord> records;
  std::vector<std::string> header;
  int number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    line = trim(line);
    if (!line.starts_with('|') || line.find_first_not_of("|-: ") == std::string_view::npos) continue;
    const std::vector<std::string> cells = cells_of(line);
    if (std::ranges::count(cells, "t/s") > 0) header = cells;
    if (header.empty() || cells == header) continue;
    BenchRecord& record = add_record(records, fmt::format("{}, line {}", path, number));
    if (cells.size() != header.size()) {
      throw bad_input(record.where, "the row does not have the header's columns",
                      "Paste it as it was printed.");
    }
    for (std::size_t index = 0; index < cells.size(); ++index) record.cells[header[index]] = cells[index];
  }
  return records;
}

}  // namespace

std::string BenchRecord::find(std::string_view columns) const {
  for (const std::string_view column : split(columns, ' ')) {
    if (const auto cell = cells.find(column); cell != cells.end()) return cell->second;
  }
  return {};
}

std::vector<BenchRecord> bench_records(const std::string& text, const std::string& path) {
  if (text.find("avg_ts") == std::string::npos) return table_records(text, path);
  return text.find("\"avg_ts\":") == std::string::npos ? csv_records(text, path) : json_records(text, path);
}

}  // namespace spillcast
