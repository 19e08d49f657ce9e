#pragma once

#include <string>

#include "base/value.hpp"
#include "sim/model/checkpoint.hpp"

namespace spillcast {

struct GgufModel {
  /// An object. An array of strings, or a long one, is reduced to its length, under its key plus ".length".
  Value metadata;
  Checkpoint checkpoint;
};

/// The header of a GGUF file of version 2 or 3, or those of all the parts that it is one of.
GgufModel read_gguf(const std::string& path);

}  // namespace spillcast
