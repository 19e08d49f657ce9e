#pragma once

#include <map>
#include <string>
#include <vector>

namespace spillcast {

/// One row of llama-bench's output in any of its forms, with its cells as text.
struct BenchRecord {
  std::string where;
  std::map<std::string, std::string, std::less<>> cells;

  /// The first of `columns`, which has spaces between names, that it has. Empty if it has none.
  std::string find(std::string_view columns) const;
};

std::vector<BenchRecord> bench_records(const std::string& text, const std::string& path);

}  // namespace spillcast
