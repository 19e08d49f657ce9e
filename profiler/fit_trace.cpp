#include "profiler/fit_trace.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "profiler/fit_recording.hpp"

namespace spillcast {
namespace {

/// Least squares for seconds = a + b x bytes + c x flops, with no term below zero.
class LineFit {
 public:
  void add(double bytes, double flops, double seconds) {
    const std::array terms{1.0, bytes, flops};
    // Errors grow with the time.
    const double weight = 1 / std::max(bytes + flops, 1.0);
    for (std::size_t row = 0; row < 3; ++row) {
      for (std::size_t column = 0; column < 3; ++column)
        products_[row][column] += weight * terms[row] * terms[column];
      targets_[row] += weight * terms[row] * seconds;
      sums_[row] += terms[row];
    }
    seconds_ += seconds;
  }

  KernelLine line() const {
    // Coordinate descent keeps each term at zero or above, and three terms settle quickly.
    std::array<double, 3> terms{};
    for (int sweep = 0; sweep < 3000; ++sweep) {
      for (std::size_t row = 3; row-- > 0;) {
        if (products_[row][row] == 0) continue;
        double residual = targets_[row];
        for (std::size_t column = 0; column < 3; ++column) residual -= products_[row][column] * terms[column];
        terms[row] = std::max(0.0, terms[row] + residual / products_[row][row]);
      }
    }
    const double fitted = terms[0] * sums_[0] + terms[1] * sums_[1] + terms[2] * sums_[2];
    const double scale = fitted > 0 ? seconds_ / fitted : 0;
    return {terms[0] * scale, terms[1] * scale, terms[2] * scale};
  }

  double mean_rate() const { return sums_[1] / seconds_; }

 private:
  std::array<std::array<double, 3>, 3> products_{};
  std::array<double, 3> targets_{};
  std::array<double, 3> sums_{};
  double seconds_ = 0;
};

bool is_operation(std::string_view category) {
  return std::ranges::count(names_of(OperationKind{}), category) > 0;
}

void set_copy_rate(Profile& profile, LaneKind kind, const LineFit& fit) {
  const KernelLine line = fit.line();
  if (kind == LaneKind::disk_read && line.seconds_per_byte > 0) {
    set_rate(profile, "disk_read", 1 / line.seconds_per_byte);
    profile.costs[Cost::disk_latency] = line.seconds;
    return;
  }
  const char* key = kind == LaneKind::disk_read        ? "disk_read"
                    : kind == LaneKind::disk_write     ? "disk_write"
                    : kind == LaneKind::copy_to_device ? "link_h2d"
                                                       : "link_d2h";
  set_rate(profile, key,
           kind == LaneKind::disk_write || line.seconds_per_byte == 0 ? fit.mean_rate()
                                                                      : 1 / line.seconds_per_byte);
}

}  // namespace

void fit_to_trace(const Trace& trace, Profile& profile, const std::string& where) {
  const auto is_recorded_copy = [](const Label& label) { return label.kind == SpanKind::copy; };
  if (std::ranges::any_of(trace.labels(), is_recorded_copy)) return fit_to_recording(trace, profile, where);
  std::map<LaneKind, LineFit> copies;
  std::map<std::pair<LaneKind, std::string_view>, LineFit> kernels;
  for (SpanId id = 0; id < trace.span_count(); ++id) {
    const Span span = trace.span(id);
    const LaneKind kind = trace.kind_of(id);
    const auto bytes = static_cast<double>(span.bytes);
    if (span.duration <= 0 || span.bytes <= 0) continue;
    // A gather is many small requests, and says little of the rate.
    if (is_copy(kind) && span.category != "gather") copies[kind].add(bytes, 0, to_seconds(span.duration));
    if (is_compute(kind) && is_operation(span.category))
      kernels[{kind, span.category}].add(bytes, span.flops, to_seconds(span.duration));
  }
  if (copies.empty() && kernels.empty()) {
    throw bad_input(
        where, "this trace has no copies or kernels of known size",
        "Give a trace from `spillcast run --trace`, or a recording with copies to or from a GPU.");
  }
  for (const auto& [kind, fit] : copies) set_copy_rate(profile, kind, fit);
  for (const auto& [key, fit] : kernels) {
    (key.first == LaneKind::compute ? profile.gpu_kernels : profile.cpu_kernels)
        .lines[std::string(key.second)] = fit.line();
  }
  // The times were taken while reads and kernels slowed each other, so that is in them already.
  if (copies.contains(LaneKind::disk_read)) profile.costs[Cost::disk_cpu_share] = 0;
  profile.description = "Fitted to a run on " + trace.info().device;
}

}  // namespace spillcast
