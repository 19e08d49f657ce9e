#include "sim/catalogue/catalogue_table.hpp"

#include <unordered_map>

#include "base/text.hpp"
#include "sim/catalogue/catalogue.hpp"

namespace spillcast {

CatalogueTable::CatalogueTable(std::string_view file_name, const std::vector<std::string>& columns) {
  for (CatalogueText& file : read_catalogue(file_name)) {
    const CsvTable& table = tables_.emplace_back(std::move(file.text), std::move(file.source), "name");
    table.require(columns);
    for (const CsvRow& row : table.rows()) rows_.push_back(&row);
  }
  if (tables_.size() == 1) return;  // the built-in names differ
  std::unordered_map<std::string, const CsvRow*> last;
  for (const CsvRow* row : rows_) last[lower_case(row->text("name"))] = row;
  std::erase_if(rows_, [&](const CsvRow* row) { return last[lower_case(row->text("name"))] != row; });
}

}  // namespace spillcast
