#include "api/calibrate.hpp"

#include "api/detail/output_paths.hpp"
#include "api/detail/scenario_of.hpp"
#include "api/detail/this_gpu.hpp"
#include "api/detail/watch.hpp"
#include "base/field.hpp"
#include "base/value_lists.hpp"
#include "executor/probes/gpu_probes.hpp"
#include "executor/probes/host_probes.hpp"
#include "kernels/cpu/processor.hpp"
#include "profiler/fit_trace.hpp"
#include "profiler/llama_bench/bench_output.hpp"
#include "profiler/llama_bench/fit_to_bench.hpp"
#include "traces/trace_file.hpp"

namespace spillcast {
namespace {

std::vector<std::string> probe(const CalibrateOptions& options, Profile& profile, Status& status) {
  std::optional<DeviceKind> asked;
  if (!options.device.empty()) asked = parse_name<DeviceKind>(options.device, "--device");
  std::vector<std::string> warnings;
  const std::optional<ThisGpu> gpu = choose_gpu(options.only_disk ? DeviceKind::cpu : asked, warnings);
  const double seconds = gpu ? options.seconds / 2 : options.seconds;
  const auto note = [&](const std::vector<std::string>& more) {
    warnings.insert(warnings.end(), more.begin(), more.end());
  };
  note(probe_host(
      {options.folder.empty() ? default_scratch_folder() : options.folder,
       options.threads > 0 ? options.threads : kernels::cpu::available_cores(), options.only_disk, seconds},
      profile, status));
  if (!gpu) return warnings;
  note(probe_gpu(gpu->card, seconds, profile, status));
  if (gpu->listed) profile.machine.set("gpu", gpu->card.sheet.name);
  return warnings;
}

std::vector<std::string> fit(const CalibrateOptions& options, Profile& profile, const Status& status) {
  const Trace trace =
      read_trace(options.from, [&](double /*share*/) { return !status.stop.stop_requested(); });
  fit_to_trace(trace, profile, printable(options.from));
  if (trace.info().origin != TraceOrigin::predicted) return {};
  return {printable(options.from) + " is a prediction, so the profile holds no measurement"};
}

/// Only the keys that were given, since the output overrides a default.
std::vector<KeyValue> known_settings(const Question& known) {
  const Scenario scenario = scenario_of({"", known.settings, known.here}, ModelIs::optional);
  std::vector<KeyValue> settings = to_settings(scenario);
  std::erase_if(settings, [&](const KeyValue& setting) { return !scenario.given(setting.key); });
  return settings;
}

Calibration summary_of(const Profile& profile) {
  Calibration calibration{profile.description};
  for (const auto& [key, field] : Field(profile.machine, "").members()) {
    calibration.readings.push_back(
        {key, field.value().kind() == Value::Kind::text ? field.text() : to_json(field.value(), 0)});
  }
  for (const auto& [cost, value] : profile.costs)
    calibration.readings.push_back({std::string(name_of(cost)), cost_text(cost, value)});
  for (const auto& [name, value] : profile.engine_constants)
    calibration.readings.push_back({name, format_number(value)});
  for (const MeasuredKernels* kernels : {&profile.cpu_kernels, &profile.gpu_kernels}) {
    calibration.kernels += static_cast<int>(kernels->lines.size());
    for (const auto& [name, samples] : kernels->tables)
      calibration.kernels += static_cast<int>(samples.size());
  }
  return calibration;
}

}  // namespace

Calibration calibrate(const CalibrateOptions& options) {
  Profile profile =
      options.base.empty() ? Profile{.description = "Measured on a disk"} : read_profile(options.base);
  check_output_paths({options.output}, {options.from});
  AtomicFile file(options.output);
  const bool from_bench = !options.from.empty() && is_bench_output(options.from);
  if (!from_bench && (options.known.here || !options.known.settings.empty())) {
    throw bad_input("", "a machine or model is described, but there is no output of llama-bench to fit",
                    "Give it as a file with --from, or leave those flags out.");
  }
  std::vector<std::string> warnings;
  BenchFit bench;
  watch(
      [&](Status& status) {
        if (from_bench) {
          bench = fit_to_bench(options.from, known_settings(options.known), profile, status.stop.get_token());
          warnings = bench.warnings;
        } else {
          warnings = options.from.empty() ? probe(options, profile, status) : fit(options, profile, status);
        }
      },
      options.progress);
  file.write(to_toml(profile));
  file.commit();
  Calibration calibration = summary_of(profile);
  calibration.warnings = std::move(warnings);
  for (const auto& [name, measured, before, after] : bench.tests)
    calibration.tests.push_back({name, measured, before, after});
  return calibration;
}

std::string to_json(const Calibration& calibration) {
  Value readings = Value::object();
  for (const auto& [key, value] : calibration.readings) readings.set(key, value);
  Value tests = Value::list();
  for (const auto& [name, measured, before, after] : calibration.tests) {
    tests.push(Value::object()
                   .set("name", name)
                   .set("measured", measured)
                   .set("before", before)
                   .set("after", after));
  }
  Value object = Value::object();
  object.set("version", 1)
      .set("description", calibration.description)
      .set("readings", readings)
      .set("tests", tests);
  return to_json(object.set("kernels", calibration.kernels).set("warnings", list_of(calibration.warnings)));
}

}  // namespace spillcast
