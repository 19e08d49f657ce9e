#include "api/calibrate.hpp"

#include "api/detail/prediction_value.hpp"
#include "api/detail/watch.hpp"
#include "base/field.hpp"
#include "executor/devices/open_device.hpp"
#include "executor/probes/host_probes.hpp"
#include "kernels/cpu/processor.hpp"
#include "profiler/fit_trace.hpp"
#include "traces/trace_file.hpp"

namespace spillcast {
namespace {

std::vector<std::string> probe(const CalibrateOptions& options, Profile& profile, Status& status) {
  const DeviceKind device =
      options.device.empty() ? DeviceKind::cpu : parse_name<DeviceKind>(options.device, "--device");
  if (device != DeviceKind::cpu) open_device(device, {}, status);
  return probe_host({options.folder.empty() ? default_scratch_folder() : options.folder,
                     options.threads > 0 ? options.threads : kernels::cpu::available_cores(),
                     options.only_disk, options.seconds},
                    profile, status);
}

std::vector<std::string> fit(const CalibrateOptions& options, Profile& profile, const Status& status) {
  const Trace trace =
      read_trace(options.from, [&](double /*share*/) { return !status.stop.stop_requested(); });
  fit_to_trace(trace, profile, printable(options.from));
  if (trace.info().origin != TraceOrigin::predicted) return {};
  return {printable(options.from) + " is a prediction, so the profile holds no measurement"};
}

Calibration summary_of(const Profile& profile) {
  Calibration calibration{profile.description};
  for (const auto& [key, field] : Field(profile.machine, "").members()) {
    calibration.readings.push_back({key, field.value().is_number() ? to_json(field.value()) : field.text()});
  }
  for (const auto& [cost, value] : profile.costs)
    calibration.readings.push_back({std::string(name_of(cost)), cost_text(cost, value)});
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
  AtomicFile file(options.output);
  std::vector<std::string> warnings;
  watch(
      [&](Status& status) {
        warnings = options.from.empty() ? probe(options, profile, status) : fit(options, profile, status);
      },
      options.progress);
  file.write(to_toml(profile));
  file.commit();
  Calibration calibration = summary_of(profile);
  calibration.warnings = std::move(warnings);
  return calibration;
}

std::string to_json(const Calibration& calibration) {
  Value readings = Value::object();
  for (const auto& [key, value] : calibration.readings) readings.set(key, value);
  Value object = Value::object();
  object.set("version", 1).set("description", calibration.description).set("readings", readings);
  return to_json(
      object.set("kernels", calibration.kernels).set("warnings", sentences_value(calibration.warnings)));
}

}  // namespace spillcast
