#include <fmt/format.h>

#include <algorithm>

#include "profiler/replay/hardware.hpp"

// A recording gives a kernel's time, but not its arithmetic or its bytes. So it is scaled by the ratio of two
// data sheets for the limit that its name implies, and the other limits give the range.

namespace spillcast::replay {
namespace {

enum class Limit : std::uint8_t { memory, fp32, tf32, fp16, unknown };

Limit limit_of(std::string_view kernel) {
  const std::string name = lower_case(kernel);
  const auto has = [&](const auto& words) {
    return std::ranges::any_of(words,
                               [&](std::string_view word) { return name.find(word) != std::string::npos; });
  };
  if (has(name_list("gemv", "elementwise", "reduce", "norm", "bn_", "softmax", "pool", "copy", "transpose",
                    "nchwtonhwc", "nhwctonchw", "embedding", "index", "gather", "scatter", "dropout",
                    "multi_tensor_apply", "mul_mat_vec", "triton_poi", "triton_red", "triton_per", "axpy"))) {
    return Limit::memory;
  }
  if (!has(name_list("gemm", "cudnn", "convol", "fprop", "dgrad", "wgrad", "winograd", "flash", "fmha",
                     "cutlass", "xmma", "nvjet", "matmul"))) {
    return Limit::unknown;
  }
  if (has(name_list("f16", "fp16", "half", "hgemm", "h884", "h1688", "16816", "flash", "fmha", "nvjet")))
    return Limit::fp16;
  return has(name_list("tf32", "tensorop_s1688", "s1688")) ? Limit::tf32 : Limit::fp32;
}

/// New time over old, indexed by `Limit`.
using Ratios = std::array<double, 4>;

Ratios ratios_of(const Gpu& before, const Gpu& after) {
  const auto tf32 = [](const Gpu& gpu) { return std::max(gpu.tf32_flops, gpu.fp32_flops); };
  return {before.memory_bytes_per_s / after.memory_bytes_per_s, before.fp32_flops / after.fp32_flops,
          tf32(before) / tf32(after), before.fp16_flops / after.fp16_flops};
}

double pick(const Ratios& ratios, Limit limit, Outlook outlook) {
  const double memory = ratios[0];
  // A kernel of unknown kind takes the least change that any limit would bring.
  const double likely = limit == Limit::unknown
                            ? std::clamp(1.0, std::min(memory, ratios[1]), std::max(memory, ratios[1]))
                            : ratios[static_cast<std::size_t>(limit)];
  const auto [best, worst] = std::minmax({likely, memory, limit == Limit::unknown ? ratios[1] : likely});
  return outlook == Outlook::likely ? likely : outlook == Outlook::best ? best : worst;
}

/// A schedule's step says its arithmetic and its bytes, and its lane the card's peaks.
double roofline_ratio(const Trace& trace, SpanId span, const Gpu& gpu) {
  const Lane& lane = trace.lane(trace.lane_of(span));
  const double before = roofline_seconds(trace, span, lane.peak_bytes_per_second, lane.peak_flops_per_second);
  // One that reads host memory waits for the link, not for the card.
  if (before == 0 || trace.label(span).pages != HostPages::unknown) return 1;
  return roofline_seconds(trace, span, gpu.memory_bytes_per_s, gpu.fp16_flops) / before;
}

}  // namespace

double roofline_seconds(const Trace& trace, SpanId span, double bytes_per_s, double flops_per_s) {
  if (bytes_per_s <= 0 || flops_per_s <= 0) return 0;
  return std::max(
      {0.0, static_cast<double>(trace.bytes(span)) / bytes_per_s, trace.flops(span) / flops_per_s});
}

bool change_gpu(const Subject& subject, const Gpu& gpu, Outlook outlook, Timing& timing, Replay& report) {
  const Trace& trace = subject.trace;
  std::vector<std::optional<Limit>> limits(trace.labels().size());
  double scaled = 0;
  double unclassified = 0;
  double unknown_card = 0;
  for (NodeId id = origin; id < std::ssize(timing.work); ++id) {
    const Node& node = subject.graph.nodes[id];
    const bool computes = node.work == WorkKind::kernel || node.work == WorkKind::graph;
    if ((!computes && node.work != WorkKind::device_memory) || subject.recording.device_of(node.span) < 0)
      continue;
    const Lane& lane = trace.lane(trace.lane_of(node.span));
    const Card& card = subject.card_of(node.span);
    double& time = timing.work[id];
    double ratio = 1;
    if (lane.peak_bytes_per_second > 0 && lane.peak_flops_per_second > 0 &&
        !trace.label(node.span).phase.empty()) {
      ratio = roofline_ratio(trace, node.span, gpu);
    } else if (card.gpu) {
      std::optional<Limit>& limit = limits[trace.label_id(node.span)];
      if (!limit) limit = computes ? limit_of(trace.label(node.span).name) : Limit::memory;
      ratio = pick(ratios_of(*card.gpu, gpu), *limit, outlook);
      unclassified += *limit == Limit::unknown ? time : 0;
    } else {
      unknown_card += time;
      continue;
    }
    scaled += time;
    time += std::max(0.0, time - kernel_floor) * (ratio - 1);
  }
  if (scaled > 0) {
    report.changes.push_back(
        fmt::format("The GPU is {}. Kernels scale by the two cards' memory or arithmetic rates, "
                    "and are taken to stay the same kernels.",
                    gpu.name));
  }
  if (unclassified > 0) {
    report.notes.push_back(
        fmt::format("The names of some kernels ({}) do not say what limits them, so they took the "
                    "smaller change of the two.",
                    time_text(unclassified)));
  }
  const auto approximate = std::ranges::find_if(subject.cards, &Card::approximate);
  if (approximate != subject.cards.end() && approximate->gpu) {
    report.notes.push_back(fmt::format(
        "The recorded GPU, {}, is not in the catalogue, and was taken for {}. --recorded-on names another.",
        in_quotes(subject.recording.devices[approximate - subject.cards.begin()].name),
        approximate->gpu->name));
  }
  if (unknown_card > 0) {
    report.not_scaled.push_back(
        fmt::format("Kernels ({}): the trace names no GPU of the catalogue. Name it with --recorded-on, "
                    "or use --speed kernel=.",
                    time_text(unknown_card)));
  }
  return scaled > 0;
}

}  // namespace spillcast::replay
