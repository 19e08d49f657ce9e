#include "traces/nsight/database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"
#include "traces/limits.hpp"

namespace spillcast::nsight {
namespace {

/// A copy of the source's bytes, removed when this goes.
class TemporaryCopy {
 public:
  TemporaryCopy() {
    const char* folder = std::getenv("TMPDIR");
    path_ = fmt::format("{}/spillcast-XXXXXX", folder != nullptr && *folder != '\0' ? folder : "/tmp");
    file_ = Descriptor(::mkstemp(path_.data()));
    if (file_.get() < 0) throw cannot_write();
  }
  TemporaryCopy(const TemporaryCopy&) = delete;
  TemporaryCopy& operator=(const TemporaryCopy&) = delete;
  ~TemporaryCopy() { ::unlink(path_.c_str()); }

  const std::string& fill(ByteSource& source) {
    std::string buffer(mib, '\0');
    while (const std::size_t count = source.read(buffer.data(), buffer.size())) {
      for (std::size_t done = 0; done < count;) {
        const ssize_t written = ::write(file_.get(), buffer.data() + done, count - done);
        if (written < 0 && errno != EINTR) throw cannot_write();
        done += std::max<ssize_t>(written, 0);
      }
    }
    return path_;
  }

 private:
  Error cannot_write() const {
    return failure(printable(path_), "cannot unpack the export here: " + system_message(errno),
                   "Unzip it first, or set TMPDIR to a folder with room.");
  }

  std::string path_;
  Descriptor file_;
};

}  // namespace

std::int64_t Row::number(int column, std::int64_t if_null) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL ? if_null
                                                                : sqlite3_column_int64(statement_, column);
}

std::string_view Row::text(int column) const {
  const auto* letters = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  if (letters == nullptr) return {};
  return {letters, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(ByteSource& source) : source_(source), database_(nullptr, sqlite3_close) {
  if (source.plain_path().empty()) {
    open(TemporaryCopy().fill(source));
  } else {
    open(source.plain_path());
  }
}

void Database::open(const std::string& path) {
  // As an immutable file it needs no lock and no journal, so a read-only folder will do.
  std::string uri = "file:";
  for (const char letter : std::filesystem::absolute(path).string())
    uri += fmt::format("%{:02x}", static_cast<unsigned char>(letter));
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2((uri + "?immutable=1").c_str(), &opened,
                                     SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(opened);
  if (status != SQLITE_OK)
    throw bad_input(source_.name(), fmt::format("cannot open: {}", sqlite3_errstr(status)),
                    "Export it again.");
  sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, max_trace_event_bytes);
  query("PRAGMA trusted_schema = OFF", {});
}

void Database::query(const std::string& sql, const std::function<void(const Row&)>& visit) const {
  sqlite3_stmt* prepared = nullptr;
  int status = sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  if (status == SQLITE_OK) {
    while ((status = sqlite3_step(prepared)) == SQLITE_ROW) visit(Row(prepared));
  }
  if (status == SQLITE_TOOBIG)
    throw past_trace_limit(source_.name(), format_size(max_trace_event_bytes) + " for one event");
  if (status == SQLITE_DONE) return;
  throw bad_input(source_.name(),
                  "the export is damaged or cut short: " + printable(sqlite3_errmsg(database_.get())),
                  "Copy it again, or export it again with `nsys export --type sqlite`.");
}

std::vector<std::string> Database::columns_of(const std::string& table) const {
  std::vector<std::string> columns;
  // A view could compute for ever, so only real tables count.
  query(fmt::format("SELECT c.name FROM sqlite_master t, pragma_table_info(t.name) c "
                    "WHERE t.type = 'table' AND t.rootpage > 0 AND t.name = '{}'",
                    table),
        [&](const Row& row) { columns.emplace_back(row.text(0)); });
  return columns;
}

void Database::expect(const std::vector<std::string>& tables) {
  for (const std::string& table : tables) {
    if (has(table))
      query("SELECT count(*) FROM " + table, [&](const Row& row) { rows_expected_ += row.number(0); });
  }
  if (rows_expected_ > max_trace_events)
    throw past_trace_limit(source_.name(), fmt::format("{} events", max_trace_events));
}

void Database::for_each(const std::string& table, const std::vector<std::string>& columns,
                        const std::function<void(const Row&)>& visit) {
  const std::vector<std::string> present = columns_of(table);
  if (present.empty()) return;
  std::vector<std::string> selected;
  selected.reserve(columns.size());
  for (const std::string& column : columns)
    selected.push_back(std::ranges::count(present, column) > 0 ? '"' + column + '"' : "NULL");
  query(fmt::format("SELECT {} FROM {}", join(selected, ", "), table), [&](const Row& row) {
    if (rows_read_++ % 4096 == 0)
      source_.report(static_cast<double>(rows_read_) / static_cast<double>(rows_expected_));
    visit(row);
  });
}

}  // namespace spillcast::nsight
