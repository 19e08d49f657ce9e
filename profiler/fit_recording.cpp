#include "profiler/fit_recording.hpp"

#include <map>

#include "profiler/weighted_median.hpp"
#include "sim/machine/gpu.hpp"

namespace spillcast {
namespace {

/// A smaller copy shows the link's latency, not its rate.
constexpr Bytes telling_copy = mib;

void name_gpu(const std::string& recorded, Profile& profile) {
  try {
    profile.machine.set("gpu", find_gpu(recorded, "").name);
  } catch (const Error&) {
    // A card that the catalogue lacks still has a link, and the description names it.
  }
}

}  // namespace

void fit_to_recording(const Trace& trace, Profile& profile, const std::string& where) {
  std::map<std::pair<LaneKind, HostPages>, std::vector<Weighted>> copies;
  for (SpanId id = 0; id < trace.span_count(); ++id) {
    const Label& label = trace.label(id);
    if (label.kind != SpanKind::copy || trace.bytes(id) < telling_copy || trace.duration(id) == 0) continue;
    if (label.pages != HostPages::pinned && label.pages != HostPages::pageable) continue;
    const auto bytes = static_cast<double>(trace.bytes(id));
    copies[{trace.kind_of(id), label.pages}].push_back({bytes / to_seconds(trace.duration(id)), bytes});
  }
  if (copies.empty()) {
    throw bad_input(where, "this trace has no copy of 1 MiB or more from or to pinned or pageable memory",
                    "Record a job that moves data to its GPU, or run `spillcast calibrate --device cuda`.");
  }
  for (const auto& [kind, samples] : copies) {
    // The rate that half the bytes reached. A few copies that shared the link do not move it.
    const double rate = weighted_median(samples);
    const bool to_gpu = kind.first == LaneKind::copy_to_device;
    if (kind.second == HostPages::pinned) {
      set_rate(profile, to_gpu ? "link_h2d" : "link_d2h", rate);
    } else {
      profile.costs[to_gpu ? Cost::pageable_h2d : Cost::pageable_d2h] = rate;
    }
  }
  const std::string& gpu = trace.info().device;
  if (!gpu.empty()) name_gpu(gpu, profile);
  profile.description = "Fitted to a recording" + (gpu.empty() ? "" : " on " + gpu);
}

}  // namespace spillcast
