#include "traces/chrome/header.hpp"

#include <fmt/format.h>

#include <algorithm>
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

std::int32_t number_in(const Field& object, std::string_view key) {
  return static_cast<std::int32_t>(object.at(key).integer(-1, INT32_MAX));
}

template <class Enum>
Enum named_or(std::string_view name, Enum otherwise) {
  constexpr auto names = names_of(Enum{});
  const auto found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? otherwise : static_cast<Enum>(found - names.begin());
}

TraceInfo read_info(const Field& header) {
  TraceInfo info{.title = header.at("title").text(),
                 .origin = header.at("origin").choice<TraceOrigin>(),
                 .device = header.at("device").text(),
                 .truncated = header.at("truncated").flag()};
  for (const Field& note : header.at("notes").items()) info.notes.push_back(note.text());
  for (const auto& [what, count] : header.at("repairs").members())
    info.repairs[what] = count.integer(0, std::int64_t{1} << 40);
  for (const Field& gpu : header.at("gpus").items())
    info.gpus.push_back({number_in(gpu, "rank"), number_in(gpu, "device"), gpu.at("name").text()});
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
                   .set("peak_flops_per_s", finite_or_zero(lane.peak_flops_per_second))
                   .set("rank", lane.rank)
                   .set("device", lane.device)
                   .set("stream", lane.stream));
  }
  Value gpus = Value::list();
  for (const TracedGpu& gpu : info.gpus)
    gpus.push(Value::object().set("rank", gpu.rank).set("device", gpu.device).set("name", gpu.name));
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
      .set("gpus", std::move(gpus))
      .set("lanes", std::move(lanes))
      .set("counters", std::move(counters));
}

Trace trace_from_header(const Field& header) {
  check_version(header.at("version"), trace_format_version);
  Trace trace;
  trace.info() = read_info(header);
  for (const Field& lane : header.at("lanes").items()) {
    trace.add_lane({lane.at("name").text(), lane.at("group").text(), lane.at("kind").choice<LaneKind>(),
                    lane.at("peak_bytes_per_s").number(), lane.at("peak_flops_per_s").number(),
                    number_in(lane, "rank"), number_in(lane, "device"),
                    lane.at("stream").integer(-1, INT64_MAX)});
  }
  for (const Field& counter : header.at("counters").items()) {
    trace.add_counter(
        {counter.at("name").text(), counter.at("group").text(), counter.at("capacity").number()});
  }
  return trace;
}

void read_span_arguments(const ChromeEvent& event, Span& span) {
  for (const auto& [key, text] : event.arguments) {
    if (key == "role") {
      span.role = named_or(text, Role::other);
    } else if (key == "step") {
      span.step = parse_step(text);
    } else if (key == "bytes") {
      span.bytes = parse_bytes(text);
    } else if (key == "flops") {
      span.flops = parse_real(text).value_or(0);
    } else if (key == "span_kind") {
      span.kind = named_or(text, SpanKind::other);
    } else if (key == "pages") {
      span.pages = named_or(text, HostPages::unknown);
    } else if (key == "correlation") {
      span.correlation = parse_whole(text).value_or(0);
    }
  }
}

std::string wait_event(const Synchronization& wait) {
  return fmt::format(R"({{"ph":"M","name":"{}","pid":0,"tid":0,"args":{{"kind":"{}","rank":{},"device":{},)"
                     R"("call":{},"stream":{},"event_record":{},"event_stream":{}}}}})",
                     wait_event_name, name_of(wait.kind), wait.rank, wait.device, wait.call, wait.stream,
                     wait.event_record, wait.event_stream);
}

Synchronization wait_from_event(const ChromeEvent& event) {
  const auto number = [&](std::string_view key) { return parse_whole(event.argument(key)).value_or(0); };
  return {named_or(event.argument("kind"), Synchronization::Kind::host_on_device),
          static_cast<std::int32_t>(number("rank")),
          static_cast<std::int32_t>(number("device")),
          number("call"),
          number("stream"),
          number("event_record"),
          number("event_stream")};
}

}  // namespace spillcast
