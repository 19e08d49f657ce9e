#include "sim/machine/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/as_saved.hpp"
#include "base/field.hpp"
#include "base/files.hpp"
#include "sim/machine/machine.hpp"

namespace spillcast {
namespace {

constexpr std::string_view format_name = "spillcast-profile";
constexpr Bytes size_limit = mib;

enum class Measure : std::uint8_t { rate, time, share, factor, size };

struct CostEntry {
  Measure measure;
  const char* meaning;
  void (*apply)(Machine&, double);
};

template <double Link::*figure>
void set_links(Machine& machine, double value) {
  for (Accelerator& card : machine.gpus) card.link.*figure = value;
}

/// Other programs than spillcast's executor bring a context of another size.
void set_context(Machine& machine, double value) {
  if (machine.device != DeviceKind::cuda) return;
  for (Accelerator& card : machine.gpus) card.memory.runtime = static_cast<Bytes>(value);
}

/// In the order of `Cost`.
constexpr std::array<CostEntry, names_of(Cost{}).size()> cost_entries{{
    {Measure::rate, "all threads reading RAM",
     [](Machine& machine, double value) { machine.cpu.read_bytes_per_s = value; }},
    {Measure::rate, "one thread copying",
     [](Machine& machine, double value) { machine.cpu.memcpy_bytes_per_s = value; }},
    {Measure::time, "of one request", [](Machine& machine, double value) { machine.disk.latency_s = value; }},
    {Measure::share, "how much reads and kernels slow each other",
     [](Machine& machine, double value) { machine.disk.cpu_share = value; }},
    {Measure::time, "until a waiting thread goes on",
     [](Machine& machine, double value) { machine.cpu.wake_s = value; }},
    {Measure::factor, "against the GPU's data sheet",
     [](Machine& machine, double value) {
       for (Accelerator& card : machine.gpus) card.gpu.memory_bytes_per_s *= value;
     }},
    {Measure::time, "of one queued copy", set_links<&Link::latency_s>},
    {Measure::share, "what a direction keeps while the other runs",
     [](Machine& machine, double value) { set_links<&Link::duplex_share>(machine, std::max(value, 0.01)); }},
    {Measure::rate, "to the GPU, from memory that is not pinned", set_links<&Link::staged_h2d_bytes_per_s>},
    {Measure::rate, "and back", set_links<&Link::staged_d2h_bytes_per_s>},
    {Measure::rate, "a kernel reading pinned memory", set_links<&Link::zero_copy_bytes_per_s>},
    {Measure::time, "for 2 MiB of managed memory, beyond the copy",
     [](Machine& machine, double value) { machine.driver.fault_s = value; }},
    {Measure::time, "to queue a kernel",
     [](Machine& machine, double value) { machine.driver.launch_s = value; }},
    {Measure::time, "to pass work between the GPU and the host",
     [](Machine& machine, double value) { machine.driver.synchronize_s = value; }},
    {Measure::size, "the CUDA context, cuBLAS and the workspace", set_context},
}};

const CostEntry& entry_of(Cost cost) {
  return cost_entries[static_cast<std::size_t>(cost)];
}

double number_within(const Field& field, double lowest, double highest) {
  if (field.number() >= lowest && field.number() <= highest) return field.number();
  throw field.error(to_json(field.value()) + " is out of range",
                    fmt::format("Give a number from {} to {}.", lowest, highest));
}

double read_cost(Cost cost, const Field& field) {
  switch (entry_of(cost).measure) {
    case Measure::rate: return parse_rate(field.text(), field.where());
    case Measure::time: return parse_duration(field.text(), field.where());
    case Measure::size: return static_cast<double>(parse_size(field.text(), field.where()));
    case Measure::share: return number_within(field, 0, 1);
    case Measure::factor: return number_within(field, 0.001, 1000);
  }
  return 0;
}

void refuse_unknown_keys(const Field& table, const std::vector<std::string>& known) {
  for (const auto& [key, field] : table.members()) {
    if (std::ranges::count(known, key) == 0) throw field.error("unknown key", suggest_names(key, known));
  }
}

void read_engine_constants(const Field& table, Profile& profile) {
  std::vector<std::string> known;
  known.reserve(engine_constant_table.size());
  for (const EngineConstant& constant : engine_constant_table) known.emplace_back(constant.name);
  refuse_unknown_keys(table, known);
  for (const auto& [name, field] : table.members())
    profile.engine_constants[name] = number_within(field, 1e-12, 1e12);
}

std::string rate_text(double bytes_per_s) {
  return fmt::format("{:.4g} GB/s", bytes_per_s / 1e9);
}

std::vector<KernelSample> read_samples(const Field& list) {
  std::vector<KernelSample> samples;
  for (const Field& item : list.items()) {
    const std::vector<Field> parts = item.items();
    if (parts.size() != 3) throw item.error("this is not a sample", "Write [rows, size, microseconds].");
    samples.push_back({number_within(parts[0], 1, 1e15), number_within(parts[1], 1, 1e15),
                       number_within(parts[2], 1e-6, 1e15) / 1e6});
  }
  std::ranges::sort(samples);
  const auto same_place = [](const KernelSample& a, const KernelSample& b) {
    return a.rows == b.rows && a.size == b.size;
  };
  if (samples.empty() || std::ranges::adjacent_find(samples, same_place) != samples.end()) {
    throw list.error("the table is empty, or has two samples of one shape", "Give each shape once.");
  }
  return samples;
}

MeasuredKernels read_kernels(const Field& root, const std::string& processor) {
  MeasuredKernels kernels;
  if (const std::optional<Field> tables = root.find(processor + "_kernels")) {
    for (const auto& [name, list] : tables->members()) kernels.tables[lower_case(name)] = read_samples(list);
  }
  if (const std::optional<Field> lines = root.find(processor + "_fits")) {
    for (const auto& [name, line] : lines->members()) {
      kernels.lines[std::string(name_of(parse_name<OperationKind>(name, line.where())))] = {
          number_within(line.at("seconds"), 0, 1e6), number_within(line.at("per_byte"), 0, 1),
          number_within(line.at("per_flop"), 0, 1)};
    }
  }
  return kernels;
}

std::string kernels_text(const MeasuredKernels& kernels, const std::string& processor) {
  std::string out;
  if (!kernels.lines.empty())
    out += fmt::format("\n[{}_fits]  # time = seconds + per_byte x bytes + per_flop x flops\n", processor);
  for (const auto& [name, line] : kernels.lines) {
    out += fmt::format("{} = {{ seconds = {:.4e}, per_byte = {:.4e}, per_flop = {:.4e} }}\n", name,
                       line.seconds, line.seconds_per_byte, line.seconds_per_flop);
  }
  if (!kernels.tables.empty())
    out += fmt::format("\n[{}_kernels]  # [rows, values that each row meets, microseconds]\n", processor);
  for (const auto& [name, samples] : kernels.tables) {
    out += json_string(name) + " = [";
    double rows = 0;
    for (const KernelSample& sample : samples) {
      out += fmt::format("{}[{:.0f}, {:.0f}, {:.5g}],", sample.rows == rows ? " " : "\n  ", sample.rows,
                         sample.size, sample.seconds * 1e6);
      rows = sample.rows;
    }
    out += "\n]\n";
  }
  return out;
}

}  // namespace

std::string cost_text(Cost cost, double value) {
  switch (entry_of(cost).measure) {
    case Measure::rate: return rate_text(value);
    case Measure::time: return fmt::format("{:.4g} us", value * 1e6);
    case Measure::size: return fmt::format("{:.0f} MiB", value / mib);
    case Measure::factor:
    case Measure::share: return fmt::format("{:.3f}", value);
  }
  return "";
}

void set_rate(Profile& profile, std::string_view key, double bytes_per_s) {
  profile.machine.set(key, rate_text(bytes_per_s));
}

Profile read_profile(const std::string& path) {
  const Value document = with_lower_case_keys(parse_toml(read_text_file(path, size_limit), printable(path)));
  const Field root(document, path);
  const Value* format = document.find("format");
  if (format == nullptr || format->text() != format_name) {
    throw root.error("this is not a profile", "Write one with `spillcast calibrate -o FILE`.");
  }
  check_version(root.at("version"), profile_format_version);
  refuse_unknown_keys(root, {"format", "version", "description", "threads", "machine", "costs", "cpu_kernels",
                             "gpu_kernels", "cpu_fits", "gpu_fits", "engine_constants"});

  Profile profile{.cpu_kernels = read_kernels(root, "cpu"), .gpu_kernels = read_kernels(root, "gpu")};
  if (const std::optional<Field> field = root.find("description")) profile.description = field->text();
  if (const std::optional<Field> field = root.find("threads"))
    profile.threads = static_cast<int>(field->integer(1, 65536));
  if (const std::optional<Field> field = root.find("machine")) profile.machine = field->value();
  if (const std::optional<Field> costs = root.find("costs")) {
    for (const auto& [name, field] : costs->members()) {
      const auto cost = parse_name<Cost>(name, field.where());
      profile.costs[cost] = read_cost(cost, field);
    }
  }
  if (const std::optional<Field> table = root.find("engine_constants"))
    read_engine_constants(*table, profile);
  return profile;
}

std::string to_toml(const Profile& profile) {
  std::string out = fmt::format("format = \"{}\"\nversion = {}\ndescription = {}\n", format_name,
                                profile_format_version, json_string(profile.description));
  if (profile.threads > 0) out += fmt::format("threads = {}\n", profile.threads);
  out += "\n[machine]  # keys of a scenario, whose own come first\n";
  for (const auto& [key, field] : Field(profile.machine, "").members())
    out += key + " = " + to_json(field.value(), 0) + "\n";
  out += "\n[costs]\n";
  for (const auto& [cost, value] : profile.costs) {
    const std::string text = cost_text(cost, value);
    const bool has_unit =
        entry_of(cost).measure != Measure::share && entry_of(cost).measure != Measure::factor;
    out += fmt::format("{} = {}  # {}\n", name_of(cost), has_unit ? json_string(text) : text,
                       entry_of(cost).meaning);
  }
  if (!profile.engine_constants.empty()) out += "\n[engine_constants]\n";
  for (const auto& [name, value] : profile.engine_constants) out += fmt::format("{} = {:.4g}\n", name, value);
  return out + kernels_text(profile.cpu_kernels, "cpu") + kernels_text(profile.gpu_kernels, "gpu");
}

void apply_costs(const Profile& profile, Machine& machine) {
  for (const auto& [cost, value] : profile.costs) entry_of(cost).apply(machine, value);
  for (const EngineConstant& constant : engine_constant_table) {
    const auto found = profile.engine_constants.find(constant.name);
    if (found != profile.engine_constants.end()) machine.engine.*constant.member = found->second;
  }
}

}  // namespace spillcast
