#include "sim/policies/engines/accelerate/device_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace spillcast::pytorch {
namespace {

enum class Strategy : std::uint8_t { automatic, balanced, balanced_low_0, sequential };

constexpr auto names_of(Strategy /*tag*/) {
  return name_list("auto", "balanced", "balanced_low_0", "sequential");
}

/// Takes 0, "0", "cuda", "cuda:0", "cpu" and "disk".
Place parse_device(std::string_view name, const Field& blamed, const Machine& machine) {
  if (name == "cpu" || name == "disk") return {name == "cpu" ? Tier::ram : Tier::disk};
  const std::string_view digits = name == "cuda" ? "0" : name.substr(name.starts_with("cuda:") ? 5 : 0);
  std::int32_t device = -1;
  const bool parsed = std::from_chars(digits.begin(), digits.end(), device).ptr == digits.end();
  if (parsed && device >= 0 && device < std::ssize(machine.gpus)) return {Tier::gpu, device};
  throw blamed.error(
      "there is no device " + in_quotes(name),
      fmt::format("Use cpu, disk, or the number of a GPU, from 0. The machine has {}.", machine.gpus.size()));
}

Place device_in(const Field& field, const Machine& machine) {
  return parse_device(field.value().is_number() ? std::to_string(field.integer()) : field.text(), field,
                      machine);
}

bool lies_in(std::string_view tensor, std::string_view module) {
  // Some checkpoints leave the base model's name out.
  for (const std::string_view base : {"", "transformer.", "model."}) {
    if (!module.starts_with(base) && std::string(module) + "." != base) continue;
    const std::string_view rest = module.substr(std::min(base.size(), module.size()));
    if (rest.empty()) return base.empty() || !tensor.starts_with("lm_head");
    if (tensor.starts_with(rest) && (tensor.size() == rest.size() || tensor[rest.size()] == '.')) return true;
  }
  return false;
}

/// The entry with the longest name that holds a tensor decides.
std::vector<Place> follow_map(const Graph& graph, const Field& map, const Machine& machine) {
  std::vector<std::pair<std::string, Place>> entries;
  for (const auto& [module, device] : map.members()) entries.emplace_back(module, device_in(device, machine));
  std::ranges::stable_sort(entries, std::greater{}, [](const auto& entry) { return entry.first.size(); });
  std::vector<Place> places(graph.tensors.size());
  for (std::size_t id = 0; id < places.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    if (!tensor.is_weight()) continue;
    const auto entry =
        std::ranges::find_if(entries, [&](const auto& one) { return lies_in(tensor.stored_as, one.first); });
    if (entry == entries.end()) {
      throw map.error("it gives no device for " + in_quotes(tensor.stored_as),
                      "Add that module, or \"\" for all that is not named.");
    }
    places[id] = entry->second;
  }
  return places;
}

/// What an automatic map never splits: a decoder block, or a module outside them.
struct Unit {
  std::vector<TensorId> tensors;
  Bytes bytes = 0;
};

std::vector<Unit> units_of(const Graph& graph) {
  std::vector<Unit> units;
  std::int32_t layer = -1;
  for (const Operation& operation : graph.operations) {
    const bool in_block = operation.layer >= 1 && operation.layer <= graph.blocks;
    if (std::exchange(layer, operation.layer) != operation.layer || !in_block) units.emplace_back();
    for (const TensorId id : {operation.weight, operation.bias}) {
      if (id == no_tensor || graph.tensors[id].layer != operation.layer)
        continue;  // a tied head goes with its table
      units.back().tensors.push_back(id);
      units.back().bytes += graph.tensors[id].bytes;
    }
  }
  return units;
}

struct Limit {
  Place place;
  Bytes bytes = 0;
};

/// The GPUs in order, and then RAM. `max_memory` leaves out a device by not naming it.
std::vector<Limit> limits_of(const Machine& machine, const std::optional<Field>& max_memory) {
  std::vector<Limit> limits;
  if (!max_memory) {
    for (std::int32_t device = 0; device < std::ssize(machine.gpus); ++device) {
      limits.push_back(
          {{Tier::gpu, device}, (machine.unified() ? machine.ram : machine.gpus[device].memory).usable()});
    }
    if (!machine.unified()) limits.push_back({{Tier::ram}, machine.ram.usable()});
    return limits;
  }
  for (const auto& [device, size] : max_memory->members()) {
    const Place place = parse_device(device, size, machine);
    const Bytes bytes = size.value().is_number() ? size.integer() : parse_size(size.text(), size.where());
    if (place.tier != Tier::disk && bytes > 0) limits.push_back({place, bytes});
  }
  std::ranges::sort(limits, {},
                    [](const Limit& limit) { return std::pair(limit.place.tier, limit.place.device); });
  return limits;
}

Bytes largest_of(std::span<const Unit> units) {
  return std::ranges::max_element(units, {}, &Unit::bytes)->bytes;
}

/// All but the last GPU are held to an even share, and a block and a quarter more.
void balance(std::span<Limit> gpus, std::span<const Unit> units, bool spare_first) {
  Bytes total = 0;
  for (const Unit& unit : units) total += unit.bytes;
  const Bytes block = units[units.size() / 2].bytes;
  const Bytes share = total / (std::ssize(gpus) - (spare_first ? 1 : 0)) + block + block / 4;
  Bytes others = 0;
  for (Limit& gpu : gpus.subspan(spare_first ? 1 : 0)) {
    if (&gpu != &gpus.back()) gpu.bytes = std::min(gpu.bytes, share);
    others += gpu.bytes;
  }
  if (spare_first) gpus[0].bytes = std::clamp<Bytes>(total - others, 0, gpus[0].bytes);
}

/// The first GPU and the RAM keep room for the largest unit that is still to come.
std::vector<Place> fill_in_order(const Graph& graph, std::span<const Unit> units,
                                 std::span<const Limit> limits) {
  std::vector<Place> places(graph.tensors.size());
  std::size_t current = 0;
  Bytes used = 0;
  for (std::size_t index = 0; index < units.size(); ++index) {
    for (; current < limits.size(); ++current, used = 0) {
      const bool keeps_room = current == 0 || limits[current].place.tier == Tier::ram;
      const Bytes room = keeps_room && index + 1 < units.size() ? largest_of(units.subspan(index + 1)) : 0;
      if (used + units[index].bytes + room <= limits[current].bytes) break;
    }
    used += units[index].bytes;
    for (const TensorId id : units[index].tensors)
      places[id] = current < limits.size() ? limits[current].place : Place{Tier::disk};
  }
  return places;
}

}  // namespace

std::vector<Place> map_devices(const EngineRequest& request, const Field& config) {
  const Graph& graph = request.model->graph;
  const std::optional<Field> map = config.find("device_map");
  if (map && map->value().kind() == Value::Kind::object) return follow_map(graph, *map, request.machine);
  if (map && std::ranges::count(names_of(Strategy{}), map->value().text()) == 0) {
    return std::vector<Place>(graph.tensors.size(), device_in(*map, request.machine));
  }
  const EngineSpec& engine = request.scenario.engine;
  Strategy strategy = map ? map->choice<Strategy>() : Strategy::automatic;
  if (strategy == Strategy::automatic && !engine.since(2022, 8)) strategy = Strategy::sequential;
  const std::vector<Unit> units = units_of(graph);
  std::vector<Limit> limits = limits_of(request.machine, config.find("max_memory"));
  const auto gpus = static_cast<std::size_t>(
      std::ranges::count_if(limits, [](const Limit& limit) { return limit.place.tier == Tier::gpu; }));
  if (strategy != Strategy::sequential && gpus > 1) {
    balance({limits.data(), gpus}, units, strategy == Strategy::balanced_low_0);
  } else if (strategy != Strategy::sequential && gpus == 1 && !config.find("max_memory")) {
    limits[0].bytes -= limits[0].bytes / 10;
  }
  return fill_in_order(graph, units, limits);
}

}  // namespace spillcast::pytorch
