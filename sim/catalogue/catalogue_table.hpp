#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/csv.hpp"

namespace spillcast {

/// A built-in CSV file together with the user's own. Of the rows with one `name`, only the last is kept.
class CatalogueTable {
 public:
  /// Throws bad input if a file lacks one of `columns`.
  CatalogueTable(std::string_view file_name, const std::vector<std::string>& columns);

  const std::vector<const CsvRow*>& rows() const { return rows_; }

 private:
  std::deque<CsvTable> tables_;
  std::vector<const CsvRow*> rows_;
};

}  // namespace spillcast
