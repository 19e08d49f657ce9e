#pragma once

#include <protozero/pbf_reader.hpp>

#include "sim/model/onnx/onnx_file.hpp"

namespace spillcast::onnx {

/// The numbers in the switch statements are those of the fields in onnx.proto.
using Message = protozero::pbf_reader;

constexpr std::uint32_t nested(std::uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::length_delimited);
}

constexpr std::uint32_t whole(std::uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::varint);
}

/// Thrown for a message that is well formed and yet cannot be right. It reads after "it has".
struct Unreadable {
  std::string what;
};

/// Appends the current field, packed or not, of integers or of floats. Throws past `most_known_values`.
void append_integers(Message& message, Numbers& numbers);
void append_floats(Message& message, Numbers& numbers);

/// `file_start` is the first byte of the file, from which offsets count.
Constant read_constant(Message message, const char* file_start);

}  // namespace spillcast::onnx
