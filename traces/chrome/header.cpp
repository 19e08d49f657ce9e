#include "traces/chrome/header.hpp"

#include <cmath>

#include "traces/trace_file.hpp"

namespace spillcast {
namespace {

/// JSON has no infinity, and zero already stands for "no limit".
double finite_or_zero(double limit) {
  return std::isfinite(limit) ? limit : 0;
}

Value named(const std::string& name, const std::string& group) {
  return Value::object().set("name", name).set("group", group);
}

TraceInfo read_info(const Field& header) {
  TraceInfo info{.title = header.at("title").text(),
                 .origin = header.at("origin").choice<TraceOrigin>(),
                 .device = header.at("device").text(),
                 .truncated = header.at("truncated").flag()};
  for (const Field& note : header.at("notes").items()) info.notes.push_back(note.text());
  for (const auto& [what, count] : header.at("repairs").members()) info.repairs[what] = count.integer();
  return info;
}

}  // namespace

Value header_of(const Trace& trace) {
  const TraceInfo& info = trace.info();
  Value notes = Value::list();
  for (const std::string& note : info.notes) notes.push(note);
  Value repairs = Value::object();
  for (const auto& [what, count] : info.repairs) repairs.append(what, count);
  Value lanes = Value::list();
  for (const Lane& lane : trace.lanes()) {
    lanes.push(named(lane.name, lane.group)
                   .set("kind", name_of(lane.kind))
                   .set("peak_bytes_per_s", finite_or_zero(lane.peak_bytes_per_second))
                   .set("peak_flops_per_s", finite_or_zero(lane.peak_flops_per_second)));
  }
  Value counters = Value::list();
  for (const Counter& counter : trace.counters()) {
    counters.push(named(counter.name, counter.group).set("capacity", finite_or_zero(counter.capacity)));
  }
  return Value::object()
      .set("version", trace_format_version)
      .set("title", info.title)
      .set("origin", name_of(info.origin))
      .set("device", info.device)
      .set("truncated", info.truncated)
      .set("notes", std::move(notes))
      .set("repairs", std::move(repairs))
      .set("lanes", std::move(lanes))
      .set("counters", std::move(counters));
}

Trace trace_from_header(const Field& header) {
  check_version(header.at("version"), trace_format_version);
  Trace trace;
  trace.info() = read_info(header);
  for (const Field& lane : header.at("lanes").items()) {
    trace.add_lane({lane.at("name").text(), lane.at("group").text(), lane.at("kind").choice<LaneKind>(),
                    lane.at("peak_bytes_per_s").number(), lane.at("peak_flops_per_s").number()});
  }
  for (const Field& counter : header.at("counters").items()) {
    trace.add_counter(
        {counter.at("name").text(), counter.at("group").text(), counter.at("capacity").number()});
  }
  return trace;
}

}  // namespace spillcast
