#include "traces/chrome/importer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "traces/chrome/header.hpp"
#include "traces/chrome/kineto.hpp"
#include "traces/limits.hpp"

namespace spillcast {
namespace {

/// Words for a process or thread with no name: "thread 7", but "stream 7" as it is.
std::string describe_id(std::string_view kind, const std::string& id) {
  if (id.empty()) return std::string(kind);
  return parse_whole(id) ? fmt::format("{} {}", kind, id) : id;
}

}  // namespace

void ChromeImporter::add(const ChromeEvent& event) {
  if (event.mended) count_repair("events with invalid text mended");
  if (event.phase == 'M') return add_metadata(event);
  if (event.phase == 0 || !event.time) return count_repair("events with no phase or time dropped");
  switch (event.phase) {
    case 'X': return add_span(event);
    case 'B':
    case 'E': return pairs_.add(event, lane_of(event), false, event.phase == 'B');
    case 'b':
    case 'S': return pairs_.add(event, lane_of(event, true), true, true);
    case 'e':
    case 'F': return pairs_.add(event, 0, true, false);
    case 's':
    case 't':
    case 'f': return kineto::is_arrow(event) ? void() : add_flow_point(event);
    case 'C': return add_samples(event);
    case 'i':
    case 'I':
    case 'n': return add_instant(event);
    default: return count_repair("events of other kinds left out");
  }
}

void ChromeImporter::add_metadata(const ChromeEvent& event) {
  if (event.name == header_event_name) {
    if (has_header_ || !trace_.lanes().empty()) {
      has_header_ = false;  // Several traces were joined, so their numbers no longer hold.
      return count_repair("misplaced headers ignored");
    }
    const Value document = parse_json(event.json, source_);
    Trace declared = trace_from_header(Field(document, source_).at("args"));
    for (const auto& [what, count] : trace_.info().repairs) declared.info().repairs[what] += count;
    trace_ = std::move(declared);
    has_header_ = true;
  } else if (event.name == wait_event_name) {
    trace_.add_synchronization(wait_from_event(event));
  } else if (event.name == "process_name") {
    process_names_[std::string(event.process)] = event.argument("name");
  } else if (event.name == "thread_name") {
    thread_names_[{std::string(event.process), std::string(event.thread)}] = event.argument("name");
    const LaneId declared = reference_of(event, trace_.lanes().size());
    if (declared >= 0) lanes_[{event.process, event.thread, ""}] = declared;
  }
}

void ChromeImporter::add_span(const ChromeEvent& event) {
  if (!event.duration || *event.duration < 0 || *event.time + *event.duration > max_trace_time) {
    return count_repair("spans with no end dropped");
  }
  Span span{
      .start = *event.time, .duration = *event.duration, .name = event.name, .category = event.category};
  if (!has_header_ && add_kineto_span(event, span)) return;
  span.lane = lane_of(event);
  read_span_arguments(event, span);
  const SpanId id = trace_.add_span(span);
  if (!event.bind_id.empty()) flows_.add_bound(event, id);
}

bool ChromeImporter::add_kineto_span(const ChromeEvent& event, Span& span) {
  switch (kineto::classify(event, span)) {
    case kineto::Place::unknown: return false;
    case kineto::Place::nowhere: return true;
    case kineto::Place::wait:
      if (const auto wait = kineto::wait_of(event)) trace_.add_synchronization(*wait);
      return true;
    case kineto::Place::host:
      span.lane = lane_of(event);
      trace_.lane(span.lane).kind = LaneKind::host_thread;
      break;
    case kineto::Place::gpu: span.lane = streams_.lane(trace_, kineto::lane_of(event, span)); break;
  }
  trace_.add_span(span);
  return true;
}

void ChromeImporter::add_instant(const ChromeEvent& event) {
  const std::optional<kineto::MemoryLevel> level = kineto::memory_level(event);
  if (!level) return count_repair("instant events left out");
  const std::size_t number = curve_numbers_.number({level->owner});
  if (number == curves_.size()) {
    check_lane_count(number, "counters", source_);
    curves_.push_back({level->owner, {level->owner + " memory"}});
  }
  curves_[number].counter.samples.push_back({*event.time, level->bytes});
}

void ChromeImporter::add_flow_point(const ChromeEvent& event) {
  const LaneId lane = lane_of(event);
  SpanId span = reference_of(event, trace_.span_count());
  // Spans may have been filtered out since the numbers were written.
  if (span != no_span && (trace_.lane_of(span) != lane || trace_.start(span) != *event.time)) span = no_span;
  flows_.add(event, lane, span, trace_);
}

void ChromeImporter::add_samples(const ChromeEvent& event) {
  const CounterId declared = reference_of(event, trace_.counters().size());
  for (const auto& [series, text] : event.arguments) {
    const std::optional<double> value = parse_real(text);
    if (!value) {
      count_repair("counter values that are no number dropped");
    } else if (declared >= 0 && (trace_.counters()[declared].samples.empty() ||
                                 trace_.counters()[declared].samples.back().time <= *event.time)) {
      trace_.add_sample(declared, *event.time, *value);
    } else {
      const std::size_t number = curve_numbers_.number({event.process, event.name, event.id, series});
      if (number == curves_.size()) {
        check_lane_count(number, "counters", source_);
        std::string name(event.name);
        if (!event.id.empty()) name += fmt::format("[{}]", event.id);
        if (series != "value") name += fmt::format(" {}", series);
        curves_.push_back({std::string(event.process), {name}});
      }
      curves_[number].counter.samples.push_back({*event.time, *value});
    }
  }
}

LaneId ChromeImporter::lane_of(const ChromeEvent& event, bool is_async) {
  const std::string_view id = is_async ? event.category : event.thread;
  LaneId& lane = lanes_[{event.process, id, is_async ? "async" : ""}];
  if (lane == KeyNumbers::unset) {
    check_lane_count(trace_.lanes().size(), "lanes", source_);
    lane = trace_.add_lane({});
    threads_.push_back({lane, std::string(event.process), std::string(id), is_async});
  }
  return lane;
}

std::int32_t ChromeImporter::reference_of(const ChromeEvent& event, std::size_t count) const {
  const std::int64_t number = has_header_ ? parse_whole(event.reference).value_or(-1) : -1;
  return number >= 0 && number < static_cast<std::int64_t>(count) ? static_cast<std::int32_t>(number) : -1;
}

std::string ChromeImporter::process_name(const std::string& process) const {
  const auto named = process_names_.find(process);
  return named != process_names_.end() ? named->second : describe_id("process", process);
}

Trace ChromeImporter::finish() && {
  for (const Thread& thread : threads_) {
    Lane& lane = trace_.lane(thread.lane);
    const auto named = thread_names_.find({thread.process, thread.id});
    lane.group = process_name(thread.process);
    lane.name = thread.is_async                ? std::string(trim(thread.id + " (async)"))
                : named != thread_names_.end() ? named->second
                                               : describe_id("thread", thread.id);
  }
  for (Curve& curve : curves_) {
    std::vector<CounterSample>& samples = curve.counter.samples;
    std::stable_sort(samples.begin(), samples.end(),
                     [](const auto& a, const auto& b) { return a.time < b.time; });
    curve.counter.group = process_name(curve.process);
    trace_.add_counter(std::move(curve.counter));
  }
  pairs_.add_spans_to(trace_);
  flows_.add_flows_to(trace_);
  return std::move(trace_);
}

}  // namespace spillcast
