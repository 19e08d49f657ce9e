#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace spillcast::onnx {

/// Thrown for bytes that cannot be right. It reads after "it has".
struct Unreadable {
  std::string what;
};

/// A field's key in a protocol buffer: its number, and then how its value is laid out.
constexpr std::uint64_t whole(std::uint64_t field) {
  return field << 3U;
}
constexpr std::uint64_t nested(std::uint64_t field) {
  return field << 3U | 2U;
}
constexpr std::uint64_t fixed32(std::uint64_t field) {
  return field << 3U | 5U;
}

/// Steps through the fields of one message in place, so a field of weights costs nothing to pass. Protobuf's
/// own library would copy them all, and take longer to load than a prediction does.
class Message {
 public:
  explicit Message(std::string_view encoded = {}) : rest_(encoded) {}

  bool next();
  /// Goes on to the next field that has this key.
  bool find(std::uint64_t wanted);

  std::uint64_t key() const { return key_; }
  std::uint64_t field() const { return key_ >> 3U; }
  /// The value of a field whose key is `whole`, and of any other.
  std::int64_t integer() const { return static_cast<std::int64_t>(integer_); }
  std::string_view bytes() const { return bytes_; }
  Message message() const { return Message(bytes_); }

 private:
  std::string_view rest_;
  std::uint64_t key_ = 0;
  std::uint64_t integer_ = 0;
  std::string_view bytes_;
};

/// Removes a number of variable length from the front of `bytes`.
std::uint64_t take_varint(std::string_view& bytes);

}  // namespace spillcast::onnx
