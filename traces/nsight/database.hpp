#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "traces/byte_source.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace spillcast::nsight {

/// The columns that were asked for, in that order.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  std::int64_t number(int column, std::int64_t if_null = 0) const;
  /// Good until the next row.
  std::string_view text(int column) const;

 private:
  sqlite3_stmt* statement_;
};

/// An SQLite file, only ever read. Tables and columns come and go between Nsight's releases, so a missing
/// table has no rows and a missing column is null.
class Database {
 public:
  /// A gzipped file or a pipe is first copied to a temporary file, which has no name once it is open.
  explicit Database(ByteSource& source);

  bool has(const std::string& table) const { return !columns_of(table).empty(); }
  /// Progress is then told as a share of these tables' rows.
  void expect(const std::vector<std::string>& tables);
  void for_each(const std::string& table, const std::vector<std::string>& columns,
                const std::function<void(const Row&)>& visit);

 private:
  void open(const std::string& path);
  void query(const std::string& sql, const std::function<void(const Row&)>& visit) const;
  std::vector<std::string> columns_of(const std::string& table) const;

  ByteSource& source_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  std::int64_t rows_expected_ = 1;
  std::int64_t rows_read_ = 0;
};

}  // namespace spillcast::nsight
