#include "sim/machine/measured_kernels.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace spillcast {
namespace {

struct Knot {
  double at;
  double seconds;
};

double along(std::span<const Knot> knots, double at) {
  if (knots.size() == 1 || at >= knots.back().at) return knots.back().seconds * at / knots.back().at;
  const auto right = std::ranges::upper_bound(knots.subspan(1), at, {}, &Knot::at);
  const Knot& left = *std::prev(right);
  const double seconds = std::lerp(left.seconds, right->seconds, (at - left.at) / (right->at - left.at));
  // Before the first knot the line goes on, but work never takes less than its share.
  return at < left.at ? std::clamp(seconds, left.seconds * at / left.at, left.seconds) : seconds;
}

double interpolate(const std::vector<KernelSample>& samples, const KernelPoint& point) {
  std::vector<Knot> by_rows;
  std::vector<Knot> by_size;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    by_size.push_back({samples[index].size, samples[index].seconds});
    if (index + 1 < samples.size() && samples[index + 1].rows == samples[index].rows) continue;
    by_rows.push_back({samples[index].rows, along(by_size, point.size)});
    by_size.clear();
  }
  return along(by_rows, point.rows);
}

std::string precision_name(Encoding encoding) {
  switch (encoding) {
    case Encoding::fp32: return "fp32";
    case Encoding::fp16: return "fp16";
    case Encoding::bf16: return "bf16";
    default: return "quantised";
  }
}

}  // namespace

KernelPoint point_of(const GemmShape& shape, const Operation& operation) {
  return {"matmul " + precision_name(shape.weights) + (operation.attributes.transposed ? " transposed" : ""),
          shape.m, static_cast<double>(shape.n * shape.k), shape.batch};
}

KernelPoint point_of(const AttentionShape& shape, const Operation& /*operation*/) {
  double seen = static_cast<double>(shape.kv_len) - static_cast<double>(shape.q_len - 1) / 2;
  if (shape.window > 0) seen = std::min(seen, static_cast<double>(shape.window));
  return {std::string(shape.kv_bits > 16 ? "attention fp32" : "attention fp16") +
              (shape.kv_heads < shape.heads ? " grouped" : ""),
          static_cast<double>(shape.q_len), seen * static_cast<double>(shape.heads * shape.head_columns),
          static_cast<double>(shape.batch)};
}

KernelPoint point_of(const ElementwiseShape& shape, const Operation& operation) {
  KernelPoint point{"add", static_cast<double>(shape.rows), static_cast<double>(shape.columns)};
  switch (operation.kind) {
    case OperationKind::activate: point.table = name_of(operation.attributes.activation); break;
    case OperationKind::layer_norm:
    case OperationKind::rms_norm:
    case OperationKind::rotary:
    case OperationKind::argmax: point.table = name_of(operation.kind); break;
    default: break;  // the rest only move rows
  }
  return point;
}

KernelTime MeasuredKernels::apply(const KernelTime& modelled, const KernelPoint& point, OperationKind kind,
                                  double slowdown) const {
  KernelTime time = modelled;
  if (const auto line = lines.find(name_of(kind)); line != lines.end()) {
    const auto& [seconds, per_byte, per_flop] = line->second;
    time.seconds = slowdown * (seconds + per_byte * time.bytes + per_flop * time.flops);
  } else if (const auto table = tables.find(point.table); table != tables.end()) {
    time.seconds = slowdown * point.count * interpolate(table->second, point);
  }
  time.floor_seconds = std::min(time.floor_seconds, time.seconds / 2);
  time.memory_seconds = std::min(time.memory_seconds, time.seconds - time.floor_seconds);
  return time;
}

}  // namespace spillcast
