#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "executor/storage/npy.hpp"
#include "kernels/cpu/processor.hpp"

namespace spillcast {
namespace {

constexpr const char* save_again = "Write it with numpy.save, from an array of numbers.";
constexpr Bytes most_header_bytes = 64 * kib;
/// The most values read at once, and the fewest, so that neighbouring small reads share one call.
constexpr std::int64_t most_held = 32768;
constexpr std::int64_t least_held = 1024;

template <class Stored>
void convert(const std::byte* from, std::int64_t count, float* to) {
  for (std::int64_t index = 0; index < count; ++index) {
    Stored value;
    std::memcpy(&value, from + index * sizeof value, sizeof value);
    to[index] = static_cast<float>(value);
  }
}

void convert_fp16(const std::byte* from, std::int64_t count, float* to) {
  kernels::cpu::widen({from, kernels::Precision::fp16}, count, to);
}

/// Returns how many there were.
Bytes read_bytes(const Descriptor& file, const std::string& name, Bytes offset, void* to, Bytes bytes) {
  Bytes done = 0;
  while (done < bytes) {
    const ssize_t count = ::pread(file.get(), static_cast<char*>(to) + done, bytes - done, offset + done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR)
      throw failure(name, "cannot read: " + system_message(errno), "Check the disk.");
    done += std::max<ssize_t>(count, 0);
  }
  return done;
}

/// The header is a Python dictionary. This is the text from a key's value on.
std::string_view value_of(std::string_view header, std::string_view key, const std::string& name) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos)
    throw bad_input(name, fmt::format("its header has no '{}'", key), save_again);
  return trim(header.substr(colon + 1));
}

std::vector<std::int64_t> shape_in(std::string_view text, const std::string& name) {
  const auto damaged = [&] { return bad_input(name, "the shape in its header is damaged", save_again); };
  const std::size_t end = text.find(')');
  if (!text.starts_with('(') || end == std::string_view::npos) throw damaged();
  std::vector<std::int64_t> shape;
  for (const std::string_view piece : split(text.substr(1, end - 1), ',')) {
    const std::string_view digits = trim(piece.substr(0, piece.find('L')));  // as Python 2 wrote them
    if (digits.empty()) continue;
    const auto [rest, error] = std::from_chars(digits.begin(), digits.end(), shape.emplace_back());
    if (error != std::errc{} || rest != digits.end() || shape.back() < 0) throw damaged();
  }
  return shape;
}

}  // namespace

std::string npy_shape_text(std::span<const std::int64_t> shape) {
  std::string text;
  for (const std::int64_t side : shape) text += (text.empty() ? "" : ", ") + std::to_string(side);
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

NpyReader::NpyReader(const std::string& path) : name_(printable(path)) {
  struct stat status {};
  // Opening a pipe would wait for its writer.
  if (::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode))
    throw bad_input(name_, "it is not a plain file, which can be read again and again", "Give a .npy file.");
  file_ = open_for_reading(path);
  file_bytes_ = status.st_size;
  read_header();
  if (shape_.empty() || std::ranges::count(shape_, 0) > 0) {
    throw bad_input(name_, "an array of shape " + npy_shape_text(shape_) + " holds no samples",
                    "Give an array with a row for each sample.");
  }
  auto needed = static_cast<double>(value_bytes_);
  for (const std::int64_t side : shape_) needed *= static_cast<double>(side);
  if (needed > static_cast<double>(file_bytes_ - data_start_)) {
    throw bad_input(name_,
                    fmt::format("it is cut short: the shape {} takes {:.0f} bytes, and there are {}",
                                npy_shape_text(shape_), needed, file_bytes_ - data_start_),
                    "Copy or write it again.");
  }
  for (std::size_t axis = shape_.size(); axis-- > 1;) {
    axes_.emplace_back(shape_[axis], row_values_);
    row_values_ *= shape_[axis];
  }
  if (fortran_order_) std::ranges::reverse(axes_);
  if (axes_.empty()) axes_.emplace_back(1, 1);
}

void NpyReader::read_header() {
  std::string start(most_header_bytes, '\0');
  start.resize(read_bytes(file_, name_, 0, start.data(), most_header_bytes));
  if (start.starts_with("PK")) {
    throw bad_input(name_, "it is a zip archive, such as an .npz or a PyTorch file, and not one array",
                    "Unzip an .npz to get its .npy files, or write each array with numpy.save.");
  }
  if (start.size() < 12 || !start.starts_with("\x93NUMPY"))
    throw bad_input(name_, "it is not a .npy file", save_again);
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3)
    throw bad_input(name_, fmt::format("version {} of the .npy format is not known", version), save_again);
  const Bytes length_bytes = version == 1 ? 2 : 4;
  Bytes length = 0;
  std::memcpy(&length, &start[8], length_bytes);
  data_start_ = 8 + length_bytes + length;
  if (data_start_ > std::ssize(start))
    throw bad_input(name_, "its header is cut short, or past the limit of 64 KiB", save_again);
  const std::string_view header = std::string_view(start).substr(8 + length_bytes, length);
  const std::string_view type = value_of(header, "descr", name_);
  if (!type.starts_with('\'') && !type.starts_with('"'))
    throw bad_input(name_, "it holds records with named fields, not numbers", save_again);
  read_type(std::string(type.substr(1, type.find(type[0], 1) - 1)));
  fortran_order_ = value_of(header, "fortran_order", name_).starts_with("True");
  shape_ = shape_in(value_of(header, "shape", name_), name_);
}

void NpyReader::read_type(const std::string& description) {
  static constexpr std::pair<std::string_view, Convert> known[] = {
      {"f2", convert_fp16},           {"f4", convert<float>},         {"f8", convert<double>},
      {"i1", convert<std::int8_t>},   {"i2", convert<std::int16_t>},  {"i4", convert<std::int32_t>},
      {"i8", convert<std::int64_t>},  {"u1", convert<std::uint8_t>},  {"u2", convert<std::uint16_t>},
      {"u4", convert<std::uint32_t>}, {"u8", convert<std::uint64_t>}, {"b1", convert<std::uint8_t>}};
  const std::string code =
      description.substr(std::min(description.find_first_not_of("<>|="), description.size()));
  big_endian_ = description.starts_with('>');
  for (const auto& [name, function] : known) {
    if (name != code) continue;
    convert_ = function;
    value_bytes_ = code[1] - '0';
    return;
  }
  const char* what = code.starts_with('O')                            ? "pickled Python objects"
                     : code.starts_with('U') || code.starts_with('S') ? "text"
                                                                      : "values";
  throw bad_input(name_,
                  fmt::format("it holds {} of type {}, which cannot be read", what, in_quotes(description)),
                  "Give floats, whole numbers or booleans, as from array.astype('float32').");
}

void NpyReader::move_last_axis_first() {
  auto& last = fortran_order_ ? axes_.back() : axes_.front();
  for (auto& axis : axes_) axis.second /= last.first;
  last.second = row_values_ / last.first;
}

const float* NpyReader::values_at(std::int64_t first, std::int64_t count) {
  if (first < first_held_ || first + count > first_held_ + std::ssize(held_)) {
    first_held_ = first;
    held_.resize(std::min(std::max(count, least_held), rows() * row_values_ - first));
    raw_.resize(held_.size() * value_bytes_);
    if (read_bytes(file_, name_, data_start_ + first * value_bytes_, raw_.data(), std::ssize(raw_)) <
        std::ssize(raw_))
      throw failure(name_, "the file has become shorter", "Let nothing change it during the run.");
    for (auto value = raw_.begin(); big_endian_ && value != raw_.end(); value += value_bytes_)
      std::reverse(value, value + value_bytes_);
    convert_(raw_.data(), std::ssize(held_), held_.data());
  }
  return &held_[first - first_held_];
}

void NpyReader::read(std::int64_t first_row, std::int64_t count, float* to) {
  // The walk follows the file, in runs of values that lie evenly in the result too.
  const std::size_t outer = fortran_order_ ? 0 : 1;
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (const auto& [length, stride] : axes_) {
    if (!axes.empty() && axes.back().first * axes.back().second == stride) {
      axes.back().first *= length;
    } else {
      axes.emplace_back(length, stride);
    }
  }
  const auto [run, run_stride] = fortran_order_ ? std::pair(count, row_values_) : axes.front();
  if (!fortran_order_) axes.emplace_back(count, row_values_);
  std::vector<std::int64_t> indices(axes.size());
  std::int64_t from = fortran_order_ ? first_row : first_row * row_values_;
  for (std::int64_t left = count * row_values_, at = 0; left > 0; left -= run) {
    for (std::int64_t done = 0; done < run; done += most_held) {
      const std::int64_t part = std::min(most_held, run - done);
      const float* values = values_at(from + done, part);
      for (std::int64_t index = 0; index < part; ++index)
        to[at + (done + index) * run_stride] = values[index];
    }
    from += fortran_order_ ? rows() : run;
    for (std::size_t axis = outer; axis < axes.size(); ++axis) {
      at += axes[axis].second;
      if (++indices[axis] < axes[axis].first) break;
      at -= axes[axis].first * axes[axis].second;
      indices[axis] = 0;
    }
  }
}

}  // namespace spillcast
