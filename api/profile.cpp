#include "api/profile.hpp"

#include <filesystem>

#include "base/value_lists.hpp"
#include "profiler/breakdown/breakdown.hpp"

namespace spillcast {
namespace {

Value size_value(const std::optional<Bytes>& bytes) {
  return bytes ? Value(*bytes) : Value();
}

Value positive_or_null(double number) {
  return number > 0 ? Value(number) : Value();
}

Value copy_class_value(const CopyClass& group) {
  const bool sized = group.bytes_below > 0;
  return Value::object()
      .set("direction", group.to_device ? "h2d" : "d2h")
      .set("memory", name_of(group.pages))
      .set("least_bytes", sized ? Value(group.least_bytes) : Value())
      .set("bytes_below", sized && group.bytes_below <= max_bytes ? Value(group.bytes_below) : Value())
      .set("copies", group.copies)
      .set("bytes", sized ? Value(group.bytes) : Value())
      .set("time_ns", group.time)
      .set("bytes_per_s",
           positive_or_null(group.time > 0 ? static_cast<double>(group.bytes) / to_seconds(group.time) : 0))
      .set("link_bytes_per_s", positive_or_null(group.link_bytes_per_s));
}

Value device_value(const DeviceProfile& device, const std::string& file) {
  return Value::object()
      .set("file", file)
      .set("device", device.gpu.device)
      .set("kernels", device.kernels)
      .set("h2d_copies", device.to_device.copies)
      .set("h2d_bytes", size_value(device.to_device.bytes))
      .set("d2h_copies", device.to_host.copies)
      .set("d2h_bytes", size_value(device.to_host.bytes))
      .set("span_ns", device.span)
      .set("compute_busy_ns", device.compute_busy)
      .set("copy_busy_ns", device.copy_busy)
      .set("overlap_ns", device.overlap)
      .set("idle_ns", device.idle)
      .set("rank", device.gpu.rank)
      .set("name", device.gpu.name.empty() ? Value() : Value(device.gpu.name))
      .set("link", device.link.empty() ? Value() : Value(device.link))
      .set("communication_busy_ns", device.communication_busy)
      .set("compute_ns", device.compute)
      .set("exposed_communication_ns", device.exposed_communication)
      .set("exposed_copy_ns", device.exposed_copies)
      .set("other_memory_ns", device.other_memory)
      .set("copy_rates", list_of(device.copy_classes, copy_class_value));
}

Value named_value(const NamedTime& row) {
  return Value::object().set("name", row.name).set("count", row.count).set("time_ns", row.time);
}

Value range_value(const RangeProfile& row) {
  return Value::object()
      .set("name", row.name)
      .set("rank", row.rank)
      .set("count", row.count)
      .set("time_ns", row.time)
      .set("kernels", row.kernels)
      .set("compute_ns", row.compute)
      .set("communication_ns", row.communication)
      .set("copy_ns", row.copies);
}

Value finding_value(const Finding& finding) {
  return Value::object()
      .set("kind", name_of(finding.kind))
      .set("title", finding.title)
      .set("saving_s", finding.saving_s)
      .set("evidence", finding.evidence)
      .set("fix", finding.fix)
      .set("at_s", finding.at_s);
}

Value path_value(const CriticalPath& path) {
  Value parts = Value::object();
  for (std::size_t part = 0; part < path.parts.size(); ++part)
    parts.set(names_of(PathPart{})[part], path.parts[part]);
  return Value::object()
      .set("parts_ns", std::move(parts))
      .set("inferred_ns", path.inferred)
      .set("top_work", list_of(path.top_work, named_value));
}

void check_options(const ProfileOptions& options) {
  if (options.top < 0) throw bad_input("--top", "the number of rows is negative", "Give 0 or more.");
  if (!options.recorded_on.empty()) find_gpu(options.recorded_on, "--recorded-on");
}

}  // namespace

TraceProfile profile_trace(const Trace& trace, const ProfileOptions& options) {
  check_options(options);
  return replay::profile_of(replay::Subject(trace, options.recorded_on), options.top);
}

TraceProfile profile_file(const std::string& path, const ProfileOptions& options,
                          const ReadProgress& progress) {
  check_options(options);
  TraceProfile profile = profile_trace(read_trace(path, progress), options);
  const std::filesystem::path named(path);
  profile.file = (named.has_filename() ? named : named.parent_path()).filename();
  return profile;
}

std::string to_json(const TraceProfile& profile) {
  return to_json(Value::object()
                     .set("version", 1)
                     .set("span_ns", profile.span)
                     .set("devices", list_of(profile.devices,
                                             [&](const DeviceProfile& device) {
                                               return device_value(device, profile.file);
                                             }))
                     .set("findings", list_of(profile.findings, finding_value))
                     .set("critical_path", path_value(profile.critical_path))
                     .set("top_kernels", list_of(profile.top_kernels, named_value))
                     .set("top_host_spans", list_of(profile.top_host_spans, named_value))
                     .set("steps", list_of(profile.steps, range_value))
                     .set("ranges", list_of(profile.ranges, range_value))
                     .set("repairs", counts_of(profile.repairs))
                     .set("notes", list_of(profile.notes)));
}

}  // namespace spillcast
