#pragma once

#include "api/sweep.hpp"

namespace spillcast {

/// People are shown the speed that this much money buys.
inline constexpr double price_unit = 1000;

/// A sweep in words and rounded figures, for a terminal or a window. Programs should use `to_table`.
struct SweepReport {
  struct Column {
    std::string title;
    std::string unit = {};
    bool is_number = false;
  };
  struct Row {
    /// The place in `Sweep::points`.
    std::size_t point = 0;
    /// Where the point does not fit, the last says why.
    std::vector<std::string> cells;
  };

  std::vector<Column> columns;
  /// Ranked machines come in the order of their ranks.
  std::vector<Row> rows;
  /// The fastest point, the best for its price, and how many do not fit: a sentence each.
  std::vector<std::string> findings;
  /// The defaults that mattered at half of the points or more.
  std::vector<std::string> assumptions;
};

SweepReport report_of(const Sweep& sweep);

/// A file goes by its name alone, where no other value of the key has the same.
std::string short_value(const Variation& variation, const std::string& value);

}  // namespace spillcast
