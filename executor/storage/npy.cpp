#include "executor/storage/npy.hpp"

#include <fmt/core.h>

#include "base/files.hpp"

namespace spillcast {

void write_npy(const std::string& path, std::span<const float> values, std::int64_t rows) {
  // The magic, version 1.0 and the length 118, which pads the whole header to 128 bytes.
  constexpr std::string_view start("\x93NUMPY\x01\x00\x76\x00", 10);
  const std::string description = fmt::format(
      "{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}", rows, std::ssize(values) / rows);
  AtomicFile file(path);
  file.write(start);
  file.write(fmt::format("{:117}\n", description));
  file.write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  file.commit();
}

}  // namespace spillcast
