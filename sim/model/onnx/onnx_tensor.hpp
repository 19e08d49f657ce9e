#pragma once

#include "sim/model/onnx/message.hpp"
#include "sim/model/onnx/onnx_file.hpp"

namespace spillcast::onnx {

// The numbers of fields, here and in onnx_file.cpp, are those of onnx.proto.

/// Appends the current field, packed or not, of integers or of floats. Throws past 1,024 of them.
void append_integers(const Message& message, Numbers& numbers);
void append_floats(const Message& message, Numbers& numbers);

/// `file_start` is the first byte of the file, from which offsets count.
Constant read_constant(Message message, const char* file_start);

}  // namespace spillcast::onnx
