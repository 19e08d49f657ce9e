#include "executor/samples/data_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "executor/storage/split_mix.hpp"

namespace spillcast {
namespace {

using Shape = std::vector<std::int64_t>;

/// A permutation of 0..count that needs no table: a Feistel network, repeated until it lands in range.
std::int64_t shuffled(std::int64_t index, std::int64_t count, std::uint64_t key) {
  const auto half = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count)) + 1) / 2;
  const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
  auto bits = static_cast<std::uint64_t>(index);
  do {
    for (std::uint64_t round = 0; round < 4; ++round) {
      const std::uint64_t low = bits & mask;
      bits = low << half | ((bits >> half ^ SplitMix{key + (low << 2) + round}.next()) & mask);
    }
  } while (bits >= static_cast<std::uint64_t>(count));
  return static_cast<std::int64_t>(bits);
}

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// The side of the square images with that many channels that a row holds, or 0.
std::int64_t side_in(std::int64_t row_values, std::int64_t channels) {
  const std::int64_t side =
      std::llround(std::sqrt(static_cast<double>(row_values) / static_cast<double>(channels)));
  return side * side * channels == row_values ? side : 0;
}

}  // namespace

DataSet::DataSet(const DataFiles& files, const Graph& graph, std::uint64_t seed)
    : sample_values_(graph.tensors[graph.input].columns),
      classes_(graph.tensors[graph.logits].columns),
      shuffles_(files.shuffles),
      seed_(SplitMix{seed}.next()) {
  if (files.samples.empty()) return;
  samples_.emplace(files.samples);
  fit_samples(graph.tensors[graph.input]);
  if (files.labels.empty()) return;
  labels_.emplace(files.labels);
  fit_labels();
}

void DataSet::fit_samples(const Tensor& input) {
  NpyReader& file = samples_.value();
  const auto [channels, height, width] = input.image;
  const Shape row = without_ones({file.shape().begin() + 1, file.shape().end()});
  if (file.row_values() == sample_values_) {
    if (channels == 0 || row.size() <= 1 || row == without_ones({channels, height, width})) return;
    if (file.shape().back() == channels && row == without_ones({height, width, channels}))
      return file.move_last_axis_first();
  }
  const std::string found = "its shape is " + npy_shape_text(file.shape());
  if (channels == 0) {
    throw bad_input(file.name(),
                    fmt::format("{}, but the model reads {} values a sample", found, sample_values_),
                    fmt::format("Give an array of shape (N, {}).", sample_values_));
  }
  const std::int64_t side = side_in(file.row_values(), channels);
  throw bad_input(
      file.name(),
      fmt::format("{}, but the model reads images of {} x {} with {} channel{}", found, height, width,
                  channels, channels == 1 ? "" : "s"),
      fmt::format("Give an array of shape (N, {0}, {1}, {2}), (N, {1}, {2}, {0}) or (N, {3}){4}.", channels,
                  height, width, sample_values_,
                  side > 1 && side != height ? fmt::format(", or add --set job.image={}", side) : ""));
}

void DataSet::fit_labels() const {
  const NpyReader& file = labels_.value();
  if (file.rows() != size()) {
    throw bad_input(
        file.name(),
        fmt::format("it has {} labels, but {} has {} samples", file.rows(), samples_.value().name(), size()),
        "Give one label for each sample, along the first axis.");
  }
  if (file.row_values() != 1 && (file.shape().size() != 2 || file.row_values() != classes_)) {
    throw bad_input(file.name(),
                    fmt::format("its shape is {}, but the model tells {} classes apart",
                                npy_shape_text(file.shape()), classes_),
                    fmt::format("Give class numbers of shape ({0},), or one-hot rows of shape ({0}, {1}).",
                                size(), classes_));
  }
}

void DataSet::read_labels(std::int64_t first_row, std::int64_t count, std::int32_t* to) {
  NpyReader& file = labels_.value();
  const std::int64_t width = file.row_values();
  std::vector<float> values(count * width);
  file.read(first_row, count, values.data());
  for (std::int64_t row = 0; row < count; ++row) {
    const std::span given(&values[row * width], width);
    const auto where = [&] { return fmt::format("{}, row {}", file.name(), first_row + row); };
    const double label =
        width == 1 ? given[0] : static_cast<double>(std::ranges::find(given, 1.0F) - given.begin());
    if (width > 1 && (label == static_cast<double>(width) || std::ranges::count(given, 0.0F) != width - 1))
      throw bad_input(where(), "it is not a single 1 among zeros", "Give one-hot rows, or class numbers.");
    if (!(label >= 0 && label < static_cast<double>(classes_)) || label != std::floor(label)) {
      throw bad_input(where(),
                      fmt::format("the label {:g} is none of the model's {} classes", label, classes_),
                      fmt::format("Labels are whole numbers from 0 to {}.", classes_ - 1));
    }
    to[row] = static_cast<std::int32_t>(label);
  }
}

std::vector<std::string> DataSet::check_labels(std::int64_t batch, Status& status) {
  if (!labels_) return {};
  status.begin("Checking the labels", size());
  std::vector<std::int32_t> labels(std::max<std::int64_t>(1, 65536 / labels_->row_values()));
  std::int64_t changes = -1;
  std::int32_t last = -1;
  for (std::int64_t first = 0; first < size(); first += std::ssize(labels)) {
    status.throw_if_stopped();
    const std::int64_t count = std::min(std::ssize(labels), size() - first);
    read_labels(first, count, labels.data());
    for (const std::int32_t label : std::span(labels).first(count)) {
      changes += label != last ? 1 : 0;
      last = label;
    }
    status.done += count;
  }
  std::vector<std::string> warnings;
  if (!shuffles_ && batch > 0 && changes > 0 && changes * std::max<std::int64_t>(batch, 8) < size())
    warnings.push_back(labels_->name() + " is sorted by class, which trains badly; add --shuffle");
  if (shuffles_ && samples_.value().fortran_order()) {
    warnings.push_back(samples_.value().name() +
                       " is in Fortran order, which is slow to shuffle; save numpy.ascontiguousarray of it");
  }
  return warnings;
}

std::int64_t DataSet::row_at(std::int64_t place) const {
  if (!shuffles_) return place % size();
  return shuffled(place % size(), size(),
                  SplitMix{seed_ + static_cast<std::uint64_t>(place / size())}.next());
}

void DataSet::read(std::int64_t first, std::int64_t count, float* samples, std::int32_t* labels) {
  for (std::int64_t done = 0; done < count;) {
    float* to = samples + done * sample_values_;
    if (!samples_) {
      // With a variance of one, like images that have been normalised.
      SplitMix random{SplitMix{seed_ + static_cast<std::uint64_t>(first + done)}.next()};
      random.fill({to, static_cast<std::size_t>(sample_values_)}, 0, std::sqrt(3.0F));
      if (labels != nullptr) labels[done] = static_cast<std::int32_t>(random.next() % classes_);
      ++done;
      continue;
    }
    const std::int64_t row = row_at(first + done);
    const std::int64_t run = shuffles_ ? 1 : std::min(count - done, size() - row);
    samples_->read(row, run, to);
    if (labels != nullptr && labels_) read_labels(row, run, labels + done);
    done += run;
  }
}

}  // namespace spillcast
