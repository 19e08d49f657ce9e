#include "traces/chrome/kineto_properties.hpp"

#include <set>

#include "base/field.hpp"

namespace spillcast {
namespace {

constexpr std::string_view gpus_key = R"("deviceProperties")";
constexpr std::string_view job_key = R"("distributedInfo")";
constexpr std::string_view epoch_key = R"("baseTimeNanoseconds")";

std::int32_t small_number(const Field& field) {
  return static_cast<std::int32_t>(field.integer(0, INT32_MAX / 2));
}

}  // namespace

bool KinetoProperties::reads(std::string_view key) {
  return key == gpus_key || key == job_key || key == epoch_key;
}

void KinetoProperties::read(std::string_view key, std::string_view json) {
  try {
    const Value value = parse_json(json, "");
    const Field field(value, "");
    if (key == epoch_key) {
      epoch_ = field.integer(0, max_trace_time);
    } else if (key == job_key) {
      if (const std::optional<Field> rank = field.find("rank")) rank_ = small_number(*rank);
    } else {
      for (const Field& gpu : field.items())
        gpus_.push_back({0, small_number(gpu.at("id")), gpu.at("name").text()});
    }
  } catch (const Error&) {
    ++malformed_;
  }
}

TraceFile KinetoProperties::applied_to(Trace trace) const {
  if (malformed_ > 0) trace.info().repairs["malformed properties ignored"] += malformed_;
  if (rank_ != 0) trace.set_rank(rank_);
  std::set<std::int32_t> used;
  for (const Lane& lane : trace.lanes()) used.insert(lane.device);
  for (const TracedGpu& gpu : gpus_) {
    // It lists every GPU in the machine.
    if (!used.contains(gpu.device)) continue;
    trace.info().gpus.push_back({rank_, gpu.device, gpu.name});
    if (trace.info().device.empty()) trace.info().device = gpu.name;
  }
  return {std::move(trace), epoch_};
}

}  // namespace spillcast
