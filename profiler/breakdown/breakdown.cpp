#include "profiler/breakdown/breakdown.hpp"

#include <algorithm>

#include "profiler/findings/findings.hpp"
#include "profiler/replay/critical_path.hpp"
#include "profiler/replay/name_tally.hpp"
#include "profiler/replay/replay.hpp"

namespace spillcast::replay {

TraceProfile profile_of(const Subject& subject, int top) {
  const Trace& trace = subject.trace;
  const Recording& recording = subject.recording;
  TraceProfile profile{.span = recording.window.length(),
                       .devices = device_profiles(subject),
                       .critical_path = critical_path_of(recording, subject.graph, top),
                       .repairs = trace.info().repairs,
                       .notes = notes_on(subject)};
  NameTally kernels(trace);
  NameTally host(trace);
  for (const std::vector<SpanId>& lane : recording.work) {
    for (const SpanId span : lane) {
      const WorkKind kind = recording.kind(span);
      if (kind == WorkKind::kernel || kind == WorkKind::communication || kind == WorkKind::cpu)
        kernels.add(span, trace.duration(span));
    }
  }
  profile.top_kernels = kernels.top(top);
  for (SpanId span = 0; span < trace.span_count(); ++span) {
    if (profile.top_kernels.empty() || trace.label(span).kind == SpanKind::driver_call)
      host.add(span, trace.duration(span));
  }
  profile.top_host_spans = host.top(top);
  add_ranges(subject, top, profile);
  Nanoseconds busy = 0;
  for (const DeviceProfile& device : profile.devices) busy = std::max(busy, device.span - device.idle);
  profile.findings = find_findings(subject, busy);
  return profile;
}

}  // namespace spillcast::replay
