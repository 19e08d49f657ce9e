#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace spillcast {

class CsvTable;

/// One record, which its table must outlive. Columns are named in lower case. Each accessor throws bad input
/// that names the file, the line and the column.
class CsvRow {
 public:
  int line() const { return line_; }
  /// "timings.csv, line 3, seconds"
  std::string where(std::string_view column = {}) const;

  bool has(std::string_view column) const;
  /// Empty where the cell is, or where the table lacks the column.
  std::string_view find(std::string_view column) const;
  std::string_view text(std::string_view column) const;
  /// Finite. Takes a decimal comma and grouped thousands wherever they can mean only one thing.
  double number(std::string_view column) const;
  /// `advice` comes before the bounds in the error.
  double number_within(std::string_view column, double lowest, double highest,
                       std::string_view advice = "Give") const;

  std::int64_t integer(std::string_view column, std::int64_t lowest, std::int64_t highest) const;

 private:
  friend class CsvTable;
  double parse(std::string_view column, bool whole) const;

  const CsvTable* table_ = nullptr;
  std::size_t first_cell_ = 0;
  std::size_t cells_ = 0;
  int line_ = 0;
};

/// A table as spreadsheets and scripts save it: cells between commas, semicolons or tabs, in quotes or not.
/// Blank rows, `#` comments, repeated headers and anything above the header are passed over.
class CsvTable {
 public:
  /// The header is the first line that has `key_column`. Throws bad input if there is none.
  CsvTable(std::string text, std::string source, std::string_view key_column);
  CsvTable(const CsvTable&) = delete;
  CsvTable& operator=(const CsvTable&) = delete;

  const std::string& source() const { return source_; }
  const std::vector<CsvRow>& rows() const { return rows_; }
  /// In lower case, with "_" for a space.
  const std::vector<std::string>& columns() const { return columns_; }
  bool has(std::string_view column) const { return index_of(column).has_value(); }
  /// Throws bad input that lists every missing column.
  void require(const std::vector<std::string>& columns) const;

 private:
  friend class CsvRow;
  std::optional<std::size_t> index_of(std::string_view column) const;
  void find_header(std::string_view key_column);
  CsvRow read_row();
  std::string_view read_cell();
  bool holds_data(const CsvRow& row) const;

  std::string text_;
  std::string source_;
  char separator_ = ',';
  std::size_t position_ = 0;
  int line_ = 1;
  int header_line_ = 1;
  std::vector<std::string> columns_;
  std::vector<std::string_view> cells_;
  std::vector<CsvRow> rows_;
};

}  // namespace spillcast
