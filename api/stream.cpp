#include "api/stream.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "api/detail/measured_trace.hpp"
#include "api/detail/run_plan.hpp"
#include "api/detail/scenario_of.hpp"
#include "api/detail/watch.hpp"
#include "executor/devices/open_device.hpp"
#include "sim/machine/profile.hpp"
#include "sim/policies/file_stream.hpp"
#include "sim/schedule/schedule_trace.hpp"

namespace spillcast {
namespace {

/// Larger chunks read no faster, and only lengthen the wait for the first.
constexpr Bytes ample_chunk = 16 * mib;
constexpr std::int64_t most_chunks = max_steps / 4;

struct StreamPlan {
  Bytes file_bytes = 0;
  FileStream stream;
  Machine machine;
  Schedule schedule;
};

Bytes chunk_bytes(const StreamOptions& options, Bytes file_bytes) {
  const Bytes record = options.record_bytes;
  const Bytes least = round_up(ceil_div(file_bytes, most_chunks), record);
  const Bytes slots = options.prefetch + 1;
  const Bytes room = options.budget / slots - chunk_overhead;
  if (room < least) {
    throw Error(ErrorKind::does_not_fit, "budget",
                fmt::format("{} chunks of this file need at least {} bytes", slots,
                            checked_product(slots, least + chunk_overhead)),
                "Raise the budget, or prefetch less.");
  }
  const Bytes most = std::max(least, std::min(room, ample_chunk) / record * record);
  // Even chunks, since the last is scheduled at the size of the others.
  return round_up(ceil_div(file_bytes, ceil_div(file_bytes, most)), record);
}

StreamPlan plan_stream(const std::string& path, const StreamOptions& options) {
  if (options.record_bytes < 1 || options.record_bytes > max_bytes || options.prefetch < 0 ||
      options.passes < 1 || options.budget < 1) {
    throw bad_input("StreamOptions", "a size or a count is out of range",
                    "Give a budget, record_bytes and passes of at least 1, and a prefetch of at least 0.");
  }
  StreamPlan plan{::lseek(open_for_reading(path).get(), 0, SEEK_END)};
  if (plan.file_bytes <= 0)
    throw bad_input(printable(path), "this is empty, or is no regular file", "Name a file with data.");
  const Bytes chunk = chunk_bytes(options, plan.file_bytes);
  plan.stream = {ceil_div(plan.file_bytes, chunk), chunk, options.prefetch, options.passes};
  Scenario scenario = scenario_of({"", options.machine}, ModelIs::optional);
  scenario.machine.budget = options.budget;
  if (!scenario.machine.device) scenario.machine.device = DeviceKind::cpu;
  describe_this_machine(scenario);
  plan.machine = build_machine(scenario.machine).machine;
  plan.schedule = schedule_file_stream(plan.stream, plan.machine);
  return plan;
}

}  // namespace

StreamTiming predict_stream(const std::string& path, const StreamOptions& options,
                            double kernel_bytes_per_s) {
  if (!(kernel_bytes_per_s > 0))
    throw bad_input("kernel_bytes_per_s", "the rate must be above zero",
                    "Time the kernel on data in memory.");
  StreamPlan plan = plan_stream(path, options);
  Profile profile = plan.machine.profile ? *plan.machine.profile : Profile{};
  profile.threads = 0;  // the caller's rate is not scaled by cores
  profile.cpu_kernels.lines["custom"] = profile.gpu_kernels.lines["custom"] = {0, 1 / kernel_bytes_per_s, 0};
  plan.machine.profile = std::make_shared<const Profile>(std::move(profile));
  const Unrolled unrolled = simulate_unrolled(plan.schedule, plan.machine, max_traced_steps);
  StreamTiming timing{simulate(plan.schedule, plan.machine).front().total.seconds,
                      trace_of(plan.schedule, plan.machine, unrolled.steps)};
  timing.trace.info() = {.title = path, .origin = TraceOrigin::predicted, .truncated = unrolled.truncated};
  return timing;
}

StreamTiming stream_file(const std::string& path, const StreamOptions& options,
                         const std::function<void(const Chunk&)>& kernel) {
  const StreamPlan plan = plan_stream(path, options);
  const auto call = [&](const std::byte* data, const Tile& tile, void* native_stream) {
    const Bytes offset = tile.first_row * plan.stream.chunk_bytes;
    kernel({data, offset, std::min(plan.stream.chunk_bytes, plan.file_bytes - offset), native_stream});
  };
  Measurement measurement;
  watch(
      [&](Status& status) {
        const WeightFiles file = WeightFiles::of_file(*plan.schedule.graph, path, plan.file_bytes);
        const std::unique_ptr<Device> device =
            open_device(*plan.machine.device, device_plan(plan.schedule, 1), status);
        measurement = execute(plan.schedule, *device, file,
                              {.record_limit = record_limit(plan.schedule), .custom = call}, status);
        status.throw_if_stopped();
      },
      options.progress);
  return {measurement.phase_seconds.front(), measured_trace(plan.schedule, plan.machine, measurement, path)};
}

}  // namespace spillcast
