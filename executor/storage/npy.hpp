#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace spillcast {

/// Writes a float32 matrix in NumPy's format, some rows at a time. It appears whole, on `commit`.
class NpyWriter {
 public:
  NpyWriter(const std::string& path, std::int64_t rows, std::int64_t columns);

  void write(std::span<const float> values);
  void commit() { file_.commit(); }

 private:
  AtomicFile file_;
};

void write_npy(const std::string& path, std::span<const float> values, std::int64_t rows);

/// Reads rows of a NumPy array of real numbers as fp32, whatever its type, byte order and layout. It holds
/// only a small piece of the file at a time.
class NpyReader {
 public:
  /// Throws bad input unless the file is such an array, and whole.
  explicit NpyReader(const std::string& path);

  /// For messages.
  const std::string& name() const { return name_; }
  const std::vector<std::int64_t>& shape() const { return shape_; }
  std::int64_t rows() const { return shape_.front(); }
  std::int64_t row_values() const { return row_values_; }
  bool fortran_order() const { return fortran_order_; }

  /// Has `read` put a row's last axis first: [height][width][channel] becomes [channel][height][width].
  void move_last_axis_first();
  void read(std::int64_t first_row, std::int64_t count, float* to);

 private:
  using Convert = void (*)(const std::byte* from, std::int64_t count, float* to);

  void read_header();
  void read_type(const std::string& description);
  /// Some values that follow one another in the file.
  const float* values_at(std::int64_t first, std::int64_t count);

  std::string name_;
  Descriptor file_;
  Bytes file_bytes_ = 0;
  Bytes data_start_ = 0;
  Bytes value_bytes_ = 0;
  bool big_endian_ = false;
  Convert convert_ = nullptr;
  bool fortran_order_ = false;
  std::vector<std::int64_t> shape_;
  std::int64_t row_values_ = 1;
  /// A row's axes, the one that changes fastest in the file first: its length, and its stride in a result.
  std::vector<std::pair<std::int64_t, std::int64_t>> axes_;
  std::vector<std::byte> raw_;
  std::vector<float> held_;
  std::int64_t first_held_ = 0;
};

/// "(1797, 8, 8)"
std::string npy_shape_text(std::span<const std::int64_t> shape);

}  // namespace spillcast
