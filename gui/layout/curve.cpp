#include "gui/layout/curve.hpp"

#include <algorithm>
#include <limits>

namespace spillcast::gui {
namespace {

constexpr std::size_t fan_out = 8;
constexpr double no_sample = std::numeric_limits<double>::lowest();

/// The first sample after `time`. It strides out from `from`, since the answer is mostly near.
std::size_t first_after(const std::vector<CounterSample>& samples, std::size_t from, Nanoseconds time) {
  std::size_t stride = 1;
  for (; from + stride < samples.size() && samples[from + stride].time <= time; stride *= 2) from += stride;
  return std::partition_point(samples.begin() + from,
                              samples.begin() + std::min(from + stride, samples.size()),
                              [&](const CounterSample& sample) { return sample.time <= time; }) -
         samples.begin();
}

}  // namespace

Curve::Curve(const Counter& counter) : counter_(&counter) {
  std::vector<double> level(ceil_div(counter.samples.size(), fan_out), no_sample);
  for (std::size_t index = 0; index < counter.samples.size(); ++index) {
    level[index / fan_out] = std::max(level[index / fan_out], counter.samples[index].value);
    floor_ = std::min(floor_, counter.samples[index].value);
  }
  while (level.size() > 1) {
    std::vector<double> above(ceil_div(level.size(), fan_out), no_sample);
    for (std::size_t index = 0; index < level.size(); ++index) {
      above[index / fan_out] = std::max(above[index / fan_out], level[index]);
    }
    maxima_.push_back(std::move(level));
    level = std::move(above);
  }
  if (!level.empty()) peak_ = level.front();
  maxima_.push_back(std::move(level));
}

double Curve::ceiling() const {
  const double top = std::max({peak_, counter_->capacity, 0.0});
  return top > floor_ ? top : floor_ + 1;
}

std::optional<double> Curve::value_at(Nanoseconds time) const {
  const std::size_t next = first_after(counter_->samples, 0, time);
  return next == 0 ? std::nullopt : std::optional(counter_->samples[next - 1].value);
}

double Curve::highest(std::size_t first, std::size_t end) const {
  double most = no_sample;
  for (std::size_t level = 0; first < end; ++level, first /= fan_out, end /= fan_out) {
    const auto take = [&](std::size_t index) {
      most = std::max(most, level == 0 ? counter_->samples[index].value : maxima_[level - 1][index]);
    };
    while (first < end && first % fan_out != 0) take(first++);
    while (first < end && end % fan_out != 0) take(--end);
  }
  return most;
}

std::vector<float> Curve::columns(const Projection& projection, Nanoseconds end) const {
  std::vector<float> heights(projection.width(), std::numeric_limits<float>::quiet_NaN());
  const double range = ceiling() - floor_;
  std::size_t next = first_after(counter_->samples, 0, projection.time_at(0));
  for (int x = 0; x < projection.width() && projection.time_at(x) <= end; ++x) {
    const std::size_t held = std::max<std::size_t>(next, 1) - 1;
    next = first_after(counter_->samples, next, projection.time_at(x + 1));
    if (next > 0) heights[x] = static_cast<float>((highest(held, next) - floor_) / range);
  }
  return heights;
}

}  // namespace spillcast::gui
