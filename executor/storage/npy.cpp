#include "executor/storage/npy.hpp"

#include <fmt/format.h>

namespace spillcast {

NpyWriter::NpyWriter(const std::string& path, std::int64_t rows, std::int64_t columns) : file_(path) {
  // The magic, version 1.0 and the length 118, which pads the whole header to 128 bytes.
  constexpr std::string_view start("\x93NUMPY\x01\x00\x76\x00", 10);
  const std::string description =
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}", rows, columns);
  file_.write(start);
  file_.write(fmt::format("{:117}\n", description));
}

void NpyWriter::write(std::span<const float> values) {
  file_.write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

void write_npy(const std::string& path, std::span<const float> values, std::int64_t rows) {
  NpyWriter file(path, rows, std::ssize(values) / rows);
  file.write(values);
  file.commit();
}

}  // namespace spillcast
