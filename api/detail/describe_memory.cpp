#include <fmt/format.h>

#include <algorithm>

#include "api/detail/describe.hpp"
#include "api/detail/describe_training.hpp"
#include "sim/schedule/footprint.hpp"
#include "sim/schedule/ranks.hpp"

namespace spillcast {
namespace {

void add_part(MemoryUse& use, std::string_view name, Bytes bytes) {
  if (bytes == 0) return;
  use.used += bytes;
  const auto known = std::ranges::find(use.parts, name, &MemoryPart::name);
  if (known == use.parts.end()) {
    use.parts.push_back({std::string(name), bytes});
  } else {
    known->bytes += bytes;
  }
}

Bytes bytes_of(const MemoryUse& use, std::initializer_list<Role> roles) {
  Bytes bytes = 0;
  for (const MemoryPart& part : use.parts) {
    for (const Role role : roles) bytes += part.name == name_of(role) ? part.bytes : 0;
  }
  return bytes;
}

/// The stages of a long pipeline are too many to list, and those of several machines too alike.
bool lists_only_fullest(const Schedule& schedule) {
  constexpr std::int32_t most_listed = 4;
  return hosts_in(schedule) > 1 || (stages_in(schedule) > most_listed && !schedule.execution.one_issuer) ||
         (stages_in(schedule) > 1 && schedule.execution.ranks > 1);
}

std::string gpu_label(const Schedule& schedule, const Memory& memory) {
  return lists_only_fullest(schedule) ? "Fullest GPU" : owner_name(schedule, {Tier::gpu, memory.device});
}

std::string place_of(const MemoryUse& use) {
  if (use.label == "Each GPU") return "on each GPU";
  if (use.label == "Fullest GPU") return "on the fullest GPU";
  if (use.label.starts_with("GPU ")) return "on " + use.label;
  if (use.label == "Budget") return "in the budget";
  if (use.label == "Unified memory") return "in unified memory";
  return use.tier == "gpu" ? "on the GPU" : use.tier == "ram" ? "in RAM" : "on disk";
}

/// "12.0 GiB on the GPU and 313 GiB in RAM", or nothing where all of it lies in the first memory.
std::string spill_of(const std::vector<MemoryUse>& memory, std::initializer_list<Role> roles) {
  std::vector<std::string> places;
  for (const MemoryUse& use : memory) {
    const Bytes bytes = bytes_of(use, roles);
    if (bytes > 0) places.push_back(format_size(bytes) + " " + place_of(use));
  }
  if (places.empty() || (places.size() == 1 && bytes_of(memory.front(), roles) > 0)) return "";
  const std::string last = places.back();
  places.pop_back();
  return places.empty() ? last : join(places, ", ") + " and " + last;
}

/// llama.cpp looks tokens up in RAM even when every layer is on the GPU.
bool only_the_table_is_in_ram(const Schedule& schedule) {
  const Graph& graph = *schedule.graph;
  if (schedule.execution.library == KernelLibrary::own) return false;
  return std::ranges::all_of(schedule.homes, [&](const Range& home) {
    const bool is_table = home.tensor == graph.operations.front().weight;
    return !graph.tensors[home.tensor].is_weight() ||
           schedule.tier_of(home) == (is_table ? Tier::ram : Tier::gpu);
  });
}

std::string shortage_of(const MemoryUse& use) {
  const std::string missing = format_size(use.used - *use.capacity);
  if (use.label == "Budget") {
    return fmt::format("the budget of {} is {} short of the minimum, {} MiB", format_size(*use.capacity),
                       missing, ceil_div(use.used, mib));
  }
  const std::string name = use.label.starts_with("GPU ") ? use.label
                           : use.tier == "gpu"           ? "GPU memory"
                           : use.label == "RAM"          ? use.label
                                                         : lower_case(use.label);
  return fmt::format("{} is {} short ({} needed, {} there)", name, missing, format_size(use.used),
                     format_size(*use.capacity));
}

}  // namespace

std::vector<MemoryUse> memory_uses(const Situation& situation, const Forecast& forecast) {
  const Machine& machine = situation.machine();
  const std::vector<Footprint> held = footprints(forecast.schedule);
  std::vector<MemoryUse> uses;
  for (std::size_t id = 0; id < held.size(); ++id) {
    const Memory& memory = forecast.schedule.memories[id];
    if (memory.tier == Tier::disk && held[id].total() == 0) continue;
    if (lists_only_fullest(forecast.schedule) && id != fullest_of(forecast.schedule, held, memory.tier))
      continue;
    MemoryUse use{std::string(name_of(memory.tier)), "Disk", memory.capacity};
    for (std::size_t index = 0; index < held[id].roles.size(); ++index) {
      const auto role = static_cast<Role>(index);
      add_part(use, name_of(role == Role::input && !forecast.schedule.training ? Role::activation : role),
               held[id].roles[index]);
    }
    add_part(use, "buffers", held[id].in_transit);
    if (id == 0 && forecast.schedule.training) split_scratch(forecast.schedule, use);
    if (memory.tier != Tier::disk) {
      const Capacity& capacity = capacity_of(forecast.schedule, machine, memory);
      use.label = capacity.budget            ? "Budget"
                  : memory.tier == Tier::gpu ? gpu_label(forecast.schedule, memory)
                  : machine.unified()        ? "Unified memory"
                                             : "RAM";
      use.capacity = capacity.budget.value_or(capacity.total);
      // A margin is free memory, unless it is what the job lacks.
      if (shortfall(memory, held[id]) > 0)
        add_part(use, "margin", situation.scenario.plan.margin.value_or(0));
      if (!capacity.budget) {
        add_part(use, "runtime", capacity.runtime);
        add_part(use, "other programs", capacity.other_programs);
      }
    }
    uses.push_back(std::move(use));
  }
  return uses;
}

std::string verdict_of(const Situation& situation, const Forecast& forecast,
                       const std::vector<MemoryUse>& memory) {
  if (!forecast.refusal.empty()) return fmt::format("It does not start: {}.", forecast.refusal);
  if (!forecast.fits) {
    std::vector<std::string> shortages;
    for (const MemoryUse& use : memory) {
      if (use.capacity && use.used > *use.capacity) shortages.push_back(shortage_of(use));
    }
    const char* one_pool =
        situation.machine().unified() ? " The GPU shares it, so spilling to RAM frees nothing." : "";
    return fmt::format("It does not fit: {}.{}", join(shortages, ", and "), one_pool);
  }
  std::vector<std::string> spills;
  const bool table_only = only_the_table_is_in_ram(forecast.schedule);
  if (const std::string places = spill_of(memory, {Role::weight, Role::expert}); !places.empty()) {
    spills.push_back("the weights take " + places + (table_only ? " (the embedding table)" : ""));
  }
  if (const std::string places = spill_of(memory, {Role::kv}); !places.empty()) {
    spills.push_back("the KV cache takes " + places);
  }
  const bool trains = forecast.schedule.training.has_value();
  if (const std::string places = spill_of(memory, {Role::gradient}); !places.empty())
    spills.push_back("the gradients take " + places);
  if (const std::string places = spill_of(memory, {Role::optimizer}); !places.empty())
    spills.push_back("the optimizer takes " + places);
  if (const std::string fate = trains ? activation_fate(forecast.schedule) : ""; !fate.empty())
    spills.push_back(fate);
  const bool offloads = std::ranges::any_of(memory, [&](const MemoryUse& use) {
    const Bytes state = bytes_of(use, {Role::kv, Role::gradient, Role::optimizer}) +
                        (table_only ? 0 : bytes_of(use, {Role::weight, Role::expert}));
    if (trains) return &use != memory.data() && state + bytes_of(use, {Role::activation}) > 0;
    return use.tier != "gpu" && state > 0;
  });
  const char* where = situation.machine().nodes == 1    ? ""
                      : hosts_in(forecast.schedule) > 1 ? " Sizes are those of the fullest machine."
                                                        : " Sizes are those of one machine.";
  if (!spills.empty())
    return fmt::format("It fits{}: {}.{}", offloads ? " by offloading" : "", join(spills, "; "), where);
  const MemoryUse& first = memory.front();
  return fmt::format("It fits {}, with {} to spare.{}", place_of(first),
                     format_size(*first.capacity - first.used), first.tier == "gpu" ? "" : where);
}

}  // namespace spillcast
