#include "executor/cuda/record/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include "base/error.hpp"
#include "traces/trace.hpp"

namespace spillcast::record {
namespace {

// A file is a version and then pieces, each a tag and its contents. Both ends run on one machine, so values
// are stored as they lie in memory.
constexpr std::uint32_t spool_version = 1;
constexpr Bytes max_spool_bytes = 16 * gib;
enum class Tag : std::uint8_t { buffer, problem, finished };

template <class Plain>
void put(std::string& piece, const Plain& value) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  piece.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void put(std::string& piece, const std::string& text) {
  put(piece, text.size());
  piece += text;
}

void put(std::string& piece, const std::pair<const std::string, std::int64_t>& repair) {
  put(piece, repair.first);
  put(piece, repair.second);
}

template <class Items>
void put_all(std::string& piece, const Items& items) {
  put(piece, items.size());
  for (const auto& item : items) put(piece, item);
}

/// Once the bytes run out it gives zeros, and `cut_short` is set.
struct Reader {
  std::string_view rest;
  bool cut_short = false;

  std::string_view bytes(std::size_t count) {
    cut_short = cut_short || count > rest.size();
    if (cut_short) return {};
    return std::exchange(rest, rest.substr(count)).substr(0, count);
  }
  template <class Plain>
  Plain get() {
    Plain value{};
    const std::string_view stored = bytes(sizeof value);
    if (!cut_short) std::memcpy(&value, stored.data(), sizeof value);
    return value;
  }
  std::string text() { return std::string(bytes(get<std::size_t>())); }
  template <class Action>
  void repeat(Action action) {
    for (auto count = get<std::size_t>(); count > 0 && !cut_short; --count) action();
  }
};

/// The traced program shares its memory with the writer, and may have overwritten a record.
bool is_sound(const cupti::Activity& activity, const cupti::Activities& buffer) {
  const auto is_amount = [](std::int64_t amount) { return amount >= 0 && amount <= max_trace_time; };
  return activity.name < buffer.names.size() && activity.kind <= cupti::Kind::gpu_name &&
         activity.direction <= cupti::Direction::between_devices &&
         std::max(activity.from, activity.to) <= cupti::Memory::managed && is_amount(activity.start) &&
         is_amount(activity.end) && is_amount(activity.bytes);
}

cupti::Activities read_buffer(Reader& reader) {
  cupti::Activities buffer{.names = {}};
  reader.repeat([&] { buffer.names.push_back(reader.text()); });
  reader.repeat([&] {
    const std::string what = reader.text();
    buffer.repairs[what] = std::clamp<std::int64_t>(reader.get<std::int64_t>(), 0, INT32_MAX);
  });
  reader.repeat([&] {
    buffer.all.push_back(reader.get<cupti::Activity>());
    if (!is_sound(buffer.all.back(), buffer)) reader.cut_short = true;
  });
  return buffer;
}

ProcessRecording read_process(const std::filesystem::path& path) {
  ProcessRecording recording{std::atoi(path.filename().c_str())};
  std::vector<cupti::Activities> buffers;
  const std::string bytes = read_file(path, max_spool_bytes);
  Reader reader{bytes};
  if (reader.get<std::uint32_t>() != spool_version && !reader.cut_short) {
    recording.problem = "the recording library is of another version\n  Build or install spillcast again.";
    return recording;
  }
  while (!reader.rest.empty() && !reader.cut_short) {
    switch (reader.get<Tag>()) {
      case Tag::problem: recording.problem = reader.text(); break;
      case Tag::finished: recording.finished = true; break;
      default:
        buffers.push_back(read_buffer(reader));
        if (reader.cut_short) buffers.pop_back();
    }
  }
  recording.activities = cupti::join(std::move(buffers));
  return recording;
}

}  // namespace

SpoolWriter::SpoolWriter(const std::string& folder) {
  // A process id can come twice: after an exec, or in a container.
  std::string path = folder + "/" + std::to_string(getpid()) + ".XXXXXX";
  file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (file_.get() < 0)
    throw failure(folder, system_message(errno), "Set TMPDIR to a folder that the program can write.");
  std::string piece;
  put(piece, spool_version);
  write(piece);
}

void SpoolWriter::add(const cupti::Activities& buffer) {
  if (buffer.all.empty() && buffer.repairs.empty()) return;
  std::string piece;
  put(piece, Tag::buffer);
  put_all(piece, buffer.names);
  put_all(piece, buffer.repairs);
  put_all(piece, buffer.all);
  write(piece);
}

void SpoolWriter::add_problem(const std::string& problem) {
  std::string piece;
  put(piece, Tag::problem);
  put(piece, problem);
  write(piece);
}

void SpoolWriter::finish() {
  std::string piece;
  put(piece, Tag::finished);
  write(piece);
}

/// After a failure, such as a full disk, nothing more is written: the recording then reads as unfinished.
void SpoolWriter::write(const std::string& piece) {
  for (std::string_view rest = piece; !rest.empty() && file_.get() >= 0;) {
    const ssize_t written = ::write(file_.get(), rest.data(), rest.size());
    if (written >= 0) rest.remove_prefix(written);
    if (written < 0 && errno != EINTR) file_ = Descriptor();
  }
}

SpoolFolder::SpoolFolder() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string parent = chosen && *chosen ? chosen : "/tmp";
  // Absolute, since the traced program may change its directory.
  path_ = std::filesystem::absolute(parent) / "spillcast-record-XXXXXX";
  if (!mkdtemp(path_.data()))
    throw failure(parent, system_message(errno), "Set TMPDIR to a folder that you can write.");
}

SpoolFolder::~SpoolFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::vector<ProcessRecording> SpoolFolder::read() const {
  std::vector<ProcessRecording> recordings;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(path_, error)) {
    recordings.push_back(read_process(entry.path()));
  }
  if (error) throw failure(path_, error.message(), "Set TMPDIR to a folder that the program leaves alone.");
  std::sort(recordings.begin(), recordings.end(),
            [](const auto& a, const auto& b) { return a.process < b.process; });
  return recordings;
}

}  // namespace spillcast::record
