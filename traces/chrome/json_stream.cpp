#include "traces/chrome/json_stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/value.hpp"
#include "traces/limits.hpp"

namespace spillcast {
namespace {

constexpr std::size_t chunk_bytes = 128 * kib;

bool is_space(char letter) {
  return static_cast<unsigned char>(letter) <= ' ';
}

constexpr std::array<bool, 256> is_structural = [] {
  std::array<bool, 256> table{};
  for (const char letter : std::string_view("\"\\{}[]")) table[letter] = true;
  return table;
}();

}  // namespace

/// The search for a value's end, which can stop and go on at any byte.
struct JsonStream::Scan {
  /// A number or a word such as null, which has no closing mark.
  bool bare = false;
  bool in_text = false;
  bool escaped = false;
  int depth = 0;

  /// Moves `at` past the value and returns true, or else to `end`, or to where nesting gets too deep.
  bool run(const char*& at, const char* end) {
    if (bare) {
      while (at != end && *at != ',' && *at != ']' && *at != '}' && !is_space(*at)) ++at;
      return at != end;
    }
    while (at != end) {
      if (escaped) {
        escaped = false;
        ++at;
      }
      at = std::find_if(at, end,
                        [](char letter) { return is_structural[static_cast<unsigned char>(letter)]; });
      if (at != end && ends_at(*at++)) return depth <= 0;
    }
    return false;
  }

  bool ends_at(char mark) {
    if (mark == '"') {
      in_text = !in_text;
    } else if (mark == '\\') {
      escaped = in_text;
    } else if (!in_text) {
      depth += mark == '{' || mark == '[' ? 1 : -1;
    }
    return !in_text && (depth <= 0 || depth > max_nesting);
  }
};

JsonStream::JsonStream(ByteSource& source) : source_(source) {
  refill();
  if (std::string_view(buffer_.data(), end_).starts_with("\xef\xbb\xbf")) next_ = 3;
}

int JsonStream::peek() {
  do {
    while (next_ < end_ && is_space(buffer_[next_])) ++next_;
    start_ = next_;
    if (next_ < end_) return static_cast<unsigned char>(buffer_[next_]);
  } while (refill());
  return end_of_file;
}

bool JsonStream::take(char wanted) {
  if (peek() != wanted) return false;
  ++next_;
  return true;
}

std::optional<std::string_view> JsonStream::value() {
  if (!pass_value(true)) return std::nullopt;
  return std::string_view(buffer_.data() + start_, next_ - start_);
}

std::string_view JsonStream::likely_objects() {
  if (peek() != '{') return {};
  if (end_ - next_ < chunk_bytes / 2) refill();
  const std::string_view bytes(buffer_.data() + next_, end_ - next_);
  std::size_t end = bytes.size();
  while ((end = bytes.substr(0, end).rfind("},")) != std::string_view::npos) {
    const std::size_t next = bytes.find_first_not_of(" \t\r\n", end + 2);
    if (next != std::string_view::npos && bytes[next] == '{') return bytes.substr(0, end + 1);
  }
  return {};
}

bool JsonStream::is_shallow(std::string_view json) {
  // Counting is quick, and nearly always enough. The two opening brackets differ in one bit.
  unsigned openings = 0;
  std::size_t counted = 0;
  for (; counted + 16 <= json.size(); counted += 16) {
    unsigned char in_block = 0;
    for (std::size_t index = 0; index < 16; ++index)
      in_block += (json[counted + index] | 0x20) == '{' ? 1 : 0;
    openings += in_block;
  }
  if (openings + json.size() - counted <= max_nesting) return true;
  Scan scan;
  const char* at = json.data();
  scan.run(at, json.data() + json.size());
  return scan.depth <= max_nesting;
}

bool JsonStream::pass_value(bool keep) {
  const int first = peek();
  if (first == end_of_file) return false;
  Scan scan{.bare = first != '{' && first != '[' && first != '"'};
  if (scan.bare) ++next_;  // Even a stray bracket is passed.
  while (true) {
    const char* at = buffer_.data() + next_;
    const bool whole = scan.run(at, buffer_.data() + end_);
    next_ = at - buffer_.data();
    if (scan.depth > max_nesting) {
      throw past_trace_limit(where(), fmt::format("{} levels of nesting", max_nesting));
    }
    if (keep && next_ - start_ > max_trace_event_bytes) {
      throw past_trace_limit(where(), format_size(max_trace_event_bytes) + " for one event");
    }
    if (whole) return true;
    if (!keep) start_ = next_;
    if (!refill()) return false;
  }
}

bool JsonStream::refill() {
  if (start_ > 0) std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
  dropped_ += static_cast<Bytes>(start_);
  next_ -= start_;
  end_ -= start_;
  start_ = 0;
  if (const std::size_t needed = end_ + chunk_bytes + padding; buffer_.size() < needed)
    buffer_.resize(needed);
  const std::size_t count = source_.read(buffer_.data() + end_, chunk_bytes);
  end_ += count;
  return count > 0;
}

std::string JsonStream::where() const {
  return fmt::format("{}, byte {}", source_.name(), dropped_ + static_cast<Bytes>(start_));
}

}  // namespace spillcast
