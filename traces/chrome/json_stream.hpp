#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "traces/byte_source.hpp"

namespace spillcast {

/// Cuts a stream of JSON into values by its quotes and brackets alone, so that a huge or damaged file can be
/// parsed a piece at a time.
class JsonStream {
 public:
  static constexpr int end_of_file = -1;
  /// Every view is followed by this many readable bytes, as simdjson needs.
  static constexpr std::size_t padding = 64;

  /// Skips a byte-order mark.
  explicit JsonStream(ByteSource& source);

  /// The next byte that is not white space, which stays unread.
  int peek();
  /// Reads the next such byte if it is `wanted`.
  bool take(char wanted);
  /// The next whole value, good until the next call. Empty if the file ends inside it.
  std::optional<std::string_view> value();
  /// Passes a value of any size. False if the file ends inside it.
  bool skip_value() { return pass_value(false); }
  /// The bytes at hand, unread, up to what looks like the end of an object in a list. Empty if none does.
  std::string_view likely_objects();
  void pass(std::size_t bytes) { next_ += bytes; }
  /// Of the next unread byte.
  Bytes position() const { return dropped_ + static_cast<Bytes>(next_); }
  /// Whether a whole value is within the limit of nesting.
  static bool is_shallow(std::string_view json);
  /// "trace.json, byte 120": the start of the latest value, or of what `peek` found.
  std::string where() const;

 private:
  struct Scan;

  bool pass_value(bool keep);
  /// Drops what lies before `start_`, and reads more.
  bool refill();

  ByteSource& source_;
  std::string buffer_;
  Bytes dropped_ = 0;
  std::size_t start_ = 0;
  std::size_t next_ = 0;
  std::size_t end_ = 0;
};

}  // namespace spillcast
