#include "sim/planner/upgrades.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/machine/link.hpp"

namespace spillcast::planner {
namespace {

using Ladder = std::vector<Upgrade>;

std::string size_text(Bytes bytes) {
  return bytes % gib == 0 ? fmt::format("{}GiB", bytes / gib) : fmt::format("{}MiB", ceil_div(bytes, mib));
}

std::string rate_text(double bytes_per_s) {
  return fmt::format("{:.4g}GB/s", bytes_per_s / 1e9);
}

bool has_link(const Machine& machine) {
  return !machine.gpus.empty() && !machine.unified();
}

Upgrade link_of(double factor, const Link& link, std::string_view remark) {
  return {"link",
          fmt::format("a link of {}{}", format_rate(factor * link.h2d_bytes_per_s), remark),
          {{"machine.link_h2d", rate_text(factor * link.h2d_bytes_per_s)},
           {"machine.link_d2h", rate_text(factor * link.d2h_bytes_per_s)}},
          {Resource::link}};
}

/// Slots that the card, which may be a new one, could use better than its present link.
Ladder slots(const Situation& situation) {
  Ladder ladder;
  if (!has_link(situation.machine())) return ladder;
  const std::vector<Accelerator>& cards = situation.machine().gpus;
  const Accelerator& card =
      *std::ranges::min_element(cards, {}, [](const Accelerator& one) { return one.link.h2d_bytes_per_s; });
  const Slot limit = parse_slot(card.gpu.pcie, "machine.gpu");
  double rate = card.link.h2d_bytes_per_s;
  for (int generation = 3; generation <= 5 && limit.kind == Slot::Kind::pcie; ++generation) {
    const Slot slot = negotiate(limit, {Slot::Kind::pcie, generation, 16});
    const Link link = make_link(slot);
    // A measured rate is always a little under the slot's.
    if (link.h2d_bytes_per_s < 1.25 * rate) continue;
    rate = link.h2d_bytes_per_s;
    Upgrade& step = ladder.emplace_back(situation.scenario.machine.link_h2d
                                            ? link_of(1, link, "")
                                            : Upgrade{.subject = "link", .speeds = {Resource::link}});
    step.description = "a " + link.name + " slot";
    step.settings.push_back({"machine.pcie", fmt::format("{}.0 x{}", slot.generation, slot.lanes)});
  }
  return ladder;
}

Upgrade ram_of(Bytes size) {
  return {"ram_size", format_size(size) + " of RAM", {{"machine.ram", size_text(size)}}};
}

/// The sizes that it is sold in, up to twice what holds all the weights.
Ladder ram_sizes(const Situation& situation) {
  Bytes weights = 0;
  for (const Tensor& tensor : situation.model->graph.tensors) weights += tensor.bytes;
  const Bytes present = situation.machine().ram.total;
  Ladder ladder;
  for (Bytes size = 8 * gib; size <= 2 * std::max(present, 2 * weights) && size <= 8192 * gib; size *= 2) {
    for (const Bytes step : {size, size + size / 2}) {
      if (step > present + present / 8) ladder.push_back(ram_of(step));
    }
  }
  return ladder;
}

Upgrade faster_ram(const Situation& situation) {
  const Machine& machine = situation.machine();
  if (situation.scenario.machine.ram_bandwidth) {
    const double rate = 2 * machine.ram_bytes_per_s;
    return {"ram_speed",
            "RAM that reads " + format_rate(rate),
            {{"machine.ram_bandwidth", rate_text(rate)}},
            {Resource::ram}};
  }
  const std::string channels = std::to_string(2 * machine.ram_channels);
  return {
      "ram_speed", "RAM on " + channels + " channels", {{"machine.ram_channels", channels}}, {Resource::ram}};
}

Upgrade disk_of(double rate, const Situation& situation) {
  const Disk& disk = situation.machine().disk;
  Upgrade upgrade{"disk",
                  "a disk that reads " + format_rate(rate),
                  {{"machine.disk_read", rate_text(rate)}},
                  {Resource::disk}};
  if (situation.scenario.machine.disk_write)
    upgrade.settings.push_back(
        {"machine.disk_write", rate_text(disk.write_bytes_per_s * rate / disk.read_bytes_per_s)});
  return upgrade;
}

/// One NVMe drive of each PCIe generation.
Ladder disks(const Situation& situation) {
  Ladder ladder;
  for (const double rate : {3.5e9, 7e9, 14e9}) {
    if (rate >= 1.5 * situation.machine().disk.read_bytes_per_s) ladder.push_back(disk_of(rate, situation));
  }
  return ladder;
}

/// In the present slots, so that the gain is the card's alone.
Upgrade cards_of(const Gpu& gpu, int count, const Situation& situation) {
  const MachineSpec& spec = situation.scenario.machine;
  const Machine& machine = situation.machine();
  Upgrade upgrade{"gpu",
                  count == 1 ? gpu.name : fmt::format("{} x {}", count, gpu.name),
                  {{"machine.gpu", gpu.name}},
                  {Resource::gpu_compute, Resource::gpu_memory}};
  upgrade.description = fmt::format("{} ({})", upgrade.description, format_size(count * gpu.memory_bytes));
  std::vector<KeyValue>& settings = upgrade.settings;
  if (count > 1 || spec.gpus() > 1) settings.push_back({"machine.gpu_count", std::to_string(count)});
  if (spec.gpu_memory) settings.push_back({"machine.gpu_memory", size_text(gpu.memory_bytes)});
  if (has_link(machine) && (!spec.pcie || !spec.more_pcie.empty())) {
    const std::string& slot = machine.gpus.front().link.name;
    settings.push_back({"machine.pcie", slot.substr(slot.find(' ') + 1)});
  }
  return upgrade;
}

/// Nothing about a card is known from an executor's budget, nor about another card from a profile.
bool may_change_cards(const Situation& situation) {
  const MachineSpec& spec = situation.scenario.machine;
  return !spec.budget && !spec.effective_device() && !situation.machine().unified() &&
         (!spec.measured || situation.machine().gpus.empty());
}

/// Cards in wide use, by memory and then by speed.
std::vector<Gpu> cards_on_offer() {
  static const std::vector<Gpu> cards = [] {
    std::vector<Gpu> found;
    for (const std::string_view name :
         split("rtx-5060-ti-16gb rtx-3090 rtx-4090 rtx-5090 rtx-a6000 rtx-pro-6000 h200 b200", ' '))
      found.push_back(find_gpu(name, "machine.gpu"));
    return found;
  }();
  return cards;
}

void add_card_upgrades(const Situation& situation, Ladder& all) {
  const MachineSpec& spec = situation.scenario.machine;
  const std::vector<Accelerator>& cards = situation.machine().gpus;
  const int count = static_cast<int>(cards.size());
  const Gpu present = cards.empty() ? Gpu{} : cards.front().gpu;
  for (const Gpu& gpu : cards_on_offer()) {
    if (gpu.memory_bytes < present.memory_bytes || gpu.fp16_flops < present.fp16_flops ||
        gpu.memory_bytes_per_s < 1.25 * present.memory_bytes_per_s) {
      continue;
    }
    Upgrade& upgrade = all.emplace_back(cards_of(gpu, std::max(count, 1), situation));
    upgrade.description = (cards.empty() ? "a GPU, "
                           : count == 1  ? "another card, "
                                         : "other cards, ") +
                          upgrade.description;
    break;
  }
  if (count == 0 || count == max_gpus || !spec.more_gpus.empty() || !spec.more_pcie.empty()) return;
  const int doubled = std::min(2 * count, max_gpus);
  const std::string more =
      count == 1 ? "a second " + present.name : fmt::format("{} x {}", doubled, present.name);
  all.push_back({"gpu_count",
                 situation.machine().nodes > 1 ? more + " in each machine" : more,
                 {{"machine.gpu_count", std::to_string(doubled)}}});
}

}  // namespace

std::vector<Upgrade> single_upgrades(const Situation& situation) {
  const Machine& machine = situation.machine();
  const MachineSpec& spec = situation.scenario.machine;
  Ladder all;
  if (has_link(machine)) {
    const Ladder better = slots(situation);
    all.push_back(better.empty() ? link_of(2, machine.gpus.front().link, ", past this card's limit")
                                 : better.back());
  }
  all.push_back(ram_of(round_up(2 * machine.ram.total, gib)));
  if (!machine.unified()) all.push_back(faster_ram(situation));
  const Ladder faster_disks = disks(situation);
  all.push_back(faster_disks.empty() ? disk_of(2 * machine.disk.read_bytes_per_s, situation)
                                     : faster_disks.front());
  const std::string cores = std::to_string(2 * machine.cpu.cores);
  all.push_back({"cpu", cores + " CPU cores", {{"machine.cpu_cores", cores}}, {Resource::cpu_compute}});
  if (spec.budget) {
    all.push_back({"budget",
                   "a budget of " + format_size(2 * *spec.budget),
                   {{"machine.budget", size_text(2 * *spec.budget)}}});
  } else if (has_link(machine) && spec.more_gpus.empty()) {
    const Bytes size = 2 * machine.gpus.front().memory.total;
    all.push_back(
        {"gpu_memory", format_size(size) + " of GPU memory", {{"machine.gpu_memory", size_text(size)}}});
  }
  if (may_change_cards(situation)) add_card_upgrades(situation, all);
  return all;
}

std::vector<std::vector<Upgrade>> host_ladders(const Situation& situation) {
  const Machine& machine = situation.machine();
  constexpr int most_channels = 12;
  Ladder speeds;
  if (!machine.unified() && 2 * machine.ram_channels <= most_channels * machine.cpu.sockets)
    speeds.push_back(faster_ram(situation));
  return {speeds, slots(situation), ram_sizes(situation), disks(situation)};
}

std::vector<Upgrade> gpu_ladder(const Situation& situation) {
  Ladder ladder;
  if (!may_change_cards(situation)) return ladder;
  Bytes memory = 0;
  double rate = 0;
  for (const Accelerator& card : situation.machine().gpus) {
    memory += card.memory.total;
    rate = std::max(rate, card.gpu.memory_bytes_per_s);
  }
  std::vector<std::pair<Gpu, int>> sets;
  for (const Gpu& gpu : cards_on_offer()) {
    // Data-centre cards come in eights, and the others in twos at most.
    const int most = gpu.name == "h200" || gpu.name == "b200" ? 8 : 2;
    for (int count = 1; count <= most; count *= 2) sets.emplace_back(gpu, count);
  }
  std::ranges::stable_sort(
      sets, {}, [](const auto& set) { return std::pair(set.second * set.first.memory_bytes, set.second); });
  for (const auto& [gpu, count] : sets) {
    const Bytes total = count * gpu.memory_bytes;
    if (total > memory || (total == memory && gpu.memory_bytes_per_s > rate))
      ladder.push_back(cards_of(gpu, count, situation));
  }
  return ladder;
}

Situation upgraded(Situation situation, std::span<const Upgrade> upgrades) {
  std::vector<KeyValue> settings = to_settings(situation.scenario);
  for (const Upgrade& upgrade : upgrades)
    settings.insert(settings.end(), upgrade.settings.begin(), upgrade.settings.end());
  const auto changes = [&](std::string_view subject) {
    return std::ranges::find(upgrades, subject, &Upgrade::subject) != upgrades.end();
  };
  MachineSpec spec = read_scenario("", settings).machine;
  if (!changes("gpu")) spec.gpu_sheet = situation.scenario.machine.gpu_sheet;
  situation.scenario.machine = spec;

  // The host's defaults follow the RAM's size and channels, so they are stated for the building.
  const Machine before = situation.machine();
  if (!spec.cpu) {
    spec.cpu_cores = spec.cpu_cores.value_or(before.cpu.cores);
    spec.cpu_isa = before.cpu.isa;
    spec.cpu_clock = before.cpu.clock_hz;
  }
  spec.ram_channels = spec.ram_channels.value_or(before.ram_channels);
  Machine& machine = situation.built.machine = build_machine(spec).machine;
  machine.cpu.memcpy_bytes_per_s = before.cpu.memcpy_bytes_per_s;
  if (changes("ram_speed")) return situation;
  machine.ram_bytes_per_s = before.ram_bytes_per_s;
  machine.cpu.fabric_bytes_per_s = before.cpu.fabric_bytes_per_s;
  machine.cpu.channel_bytes_per_s = before.cpu.channel_bytes_per_s;
  machine.cpu.read_bytes_per_s =
      std::clamp(machine.cpu.read_bytes_per_s, before.cpu.read_bytes_per_s,
                 std::max(before.cpu.read_bytes_per_s, before.cpu.fabric_bytes_per_s));
  return situation;
}

}  // namespace spillcast::planner
