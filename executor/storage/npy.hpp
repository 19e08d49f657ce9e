#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace spillcast {

/// Writes a float32 matrix of `rows` rows in NumPy's format, atomically.
void write_npy(const std::string& path, std::span<const float> values, std::int64_t rows);

}  // namespace spillcast
