#include "sim/model/onnx/message.hpp"

namespace spillcast::onnx {
namespace {

Unreadable damaged() {
  return {"a field that is cut short or damaged, or it is no ONNX file"};
}

}  // namespace

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
  throw damaged();
}

bool Message::next() {
  if (rest_.empty()) return false;
  key_ = take_varint(rest_);
  std::uint64_t length = 0;
  switch (key_ & 7U) {
    case whole(0): integer_ = take_varint(rest_); break;
    case 1: length = 8; break;
    case nested(0): length = take_varint(rest_); break;
    case fixed32(0): length = 4; break;
    default: throw damaged();
  }
  if (field() == 0 || length > rest_.size()) throw damaged();
  bytes_ = rest_.substr(0, length);
  rest_.remove_prefix(length);
  return true;
}

bool Message::find(std::uint64_t wanted) {
  while (next()) {
    if (key_ == wanted) return true;
  }
  return false;
}

}  // namespace spillcast::onnx
