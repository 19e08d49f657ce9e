#include "sim/machine/build_machine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/machine/build_host.hpp"
#include "sim/machine/link.hpp"
#include "sim/machine/profile.hpp"

namespace spillcast {
namespace {

constexpr std::string_view default_gpu = "rtx-4090";

constexpr DriverCosts driver_costs{
    // Kernels queued back to back follow each other every 1.6 to 2.0 us (RRZE-HPC/gpu-benches).
    .launch_s = 2e-6,
    // An empty kernel, launched and awaited, takes 6.1 to 6.7 us (krrishnarraj/clpeak; NVIDIA's blog on CUDA
    // graphs), of which the launch is 2.
    .synchronize_s = 4.4e-6,
    // One dependent fault on a P100 over PCIe 3 (cwpearson/ms-thesis).
    .fault_s = 35e-6,
    // cudaMallocHost runs at 1.8 to 6.9 GB/s (ggml-org/llama.cpp#28223, xnd-project/cuda-benchmarks), and
    // cudaHostRegister of untouched pages at 5.1 (NVIDIA's forum).
    .pin_s_per_byte = 1 / 5e9,
};

/// A bare context takes 268 to 447 MB (invoke-ai/InvokeAI#9413, unslothai/unsloth-zoo#1053).
Bytes context_memory(Runtime runtime) {
  switch (runtime) {
    // The middle of that range, and cuBLAS's workspace of 32 MiB.
    case Runtime::own: return 375 * mib;
    // The top of that range, and the same workspace.
    case Runtime::pytorch: return 460 * mib;
    // With every kernel loaded at the start: 667 MB (pytorch/pytorch#86509) to 1.56 GB (#49877).
    case Runtime::pytorch_eager: return gib;
  }
  return 0;
}

/// What one process holds in RAM before it has a tensor.
Bytes process_memory(Runtime runtime, bool uses_gpu) {
  // `import torch` alone, measured for 2.16 with CUDA 13.2.
  constexpr Bytes pytorch_import = 525 * mib;
  // With every kernel loaded, after one convolution (pytorch/pytorch#12873; 2 GB in #19397).
  constexpr Bytes pytorch_all_kernels = 1870 * mib;
  // Most of the first is cuBLAS.
  if (runtime == Runtime::own) return uses_gpu ? 200 * mib : 16 * mib;
  return runtime == Runtime::pytorch_eager && uses_gpu ? pytorch_all_kernels : pytorch_import;
}

/// Kernels load lazily from CUDA 11.7 on, which no Jetson before Orin was given.
Runtime runtime_of(const MachineSpec& spec, const Gpu* gpu) {
  const bool old_jetson =
      gpu != nullptr && gpu->pcie == "unified" && gpu->compute_capability < generation::turing;
  return spec.runtime.value_or(spec.effective_device() ? Runtime::own
                               : old_jetson            ? Runtime::pytorch_eager
                                                       : Runtime::pytorch);
}

Slot choose_slot(const MachineSpec& spec, const Gpu& gpu, BuiltMachine& built) {
  const Slot card = parse_slot(gpu.pcie, "the catalogue's entry for " + gpu.name);
  const Slot asked = spec.pcie ? parse_slot(spec.pcie->text, spec.pcie->where) : Slot{};
  const Slot slot = spec.pcie ? negotiate(card, asked) : card;
  const Link link = make_link(slot);
  if (spec.pcie &&
      (asked.kind != slot.kind || asked.generation > slot.generation || asked.lanes > slot.lanes)) {
    built.warnings.push_back(fmt::format("{}: {} cannot use all of {}, and runs on {}.", spec.pcie->where,
                                         gpu.name, in_quotes(spec.pcie->text), link.name));
  }
  if (slot.kind == Slot::Kind::pcie && (asked.generation == 0 || asked.lanes == 0) && !spec.link_h2d) {
    note_default(built, Aspect::link, "machine.pcie",
                 fmt::format("The link is taken to be {}, which copies {}", link.name,
                             format_rate(link.h2d_bytes_per_s)));
  }
  return slot;
}

Link build_link(const MachineSpec& spec, const Gpu& gpu, BuiltMachine& built) {
  Link link = make_link(choose_slot(spec, gpu, built));
  if (link.unified) {
    if (spec.link_h2d || spec.link_d2h) {
      built.warnings.emplace_back(
          "Unified memory has no link, so machine.link_h2d and link_d2h are not used.");
    }
    return link;
  }
  // With no slot named, one measured direction says more about the other than the card's data sheet does.
  if (spec.link_h2d && !spec.pcie) link.d2h_bytes_per_s = *spec.link_h2d;
  link.h2d_bytes_per_s = spec.link_h2d.value_or(link.h2d_bytes_per_s);
  link.d2h_bytes_per_s = spec.link_d2h.value_or(link.d2h_bytes_per_s);
  return link;
}

Accelerator build_accelerator(const MachineSpec& spec, BuiltMachine& built) {
  Gpu gpu = spec.gpu_sheet ? *spec.gpu_sheet
            : spec.gpu     ? find_gpu(spec.gpu->text, spec.gpu->where)
                           : find_gpu(default_gpu, "");
  gpu.memory_bytes = spec.gpu_memory.value_or(gpu.memory_bytes);
  if (!spec.gpu) note_default(built, Aspect::gpu, "machine.gpu", "The GPU is taken to be an " + gpu.name);
  const Capacity memory{gpu.memory_bytes, spec.gpu_used.value_or(0), context_memory(runtime_of(spec, &gpu))};
  if (!spec.gpu_used && !spec.budget) {
    note_default(built, Aspect::gpu_size, "machine.gpu_used",
                 "No display or other program is taken to hold GPU memory");
  }
  return {gpu, memory, build_link(spec, gpu, built)};
}

/// Copies over three NVLink 2 links reach 70.5 of their 75 GB/s (cwpearson/ms-thesis).
double peer_rate(const MachineSpec& spec, const Accelerator& card) {
  constexpr double nvlink_share = 0.94;
  if (spec.gpus() == 1 || spec.peer_link.value_or(PeerLink::pcie) == PeerLink::pcie) return 0;
  if (spec.peer_link == PeerLink::pcie_p2p) return card.link.h2d_bytes_per_s;
  if (card.gpu.nvlink_bytes_per_s > 0) return nvlink_share * card.gpu.nvlink_bytes_per_s;
  throw bad_input("machine.peer_link", card.gpu.name + " has no NVLink", "Use \"pcie\" or \"pcie-p2p\".");
}

/// What is said of several cards alike is said once.
void add_accelerators(const MachineSpec& spec, BuiltMachine& built) {
  MachineSpec one = spec;
  for (int index = 0; index < spec.gpus(); ++index) {
    if (index > 0 && !spec.more_gpus.empty()) one.gpu = spec.more_gpus.at(index - 1);
    if (index > 0 && !spec.more_pcie.empty()) one.pcie = spec.more_pcie.at(index - 1);
    BuiltMachine notes;
    Accelerator& card = built.machine.gpus.emplace_back(build_accelerator(one, notes));
    card.peer_bytes_per_s = peer_rate(spec, card);
    if (card.link.unified && spec.gpus() > 1) {
      throw bad_input("machine.gpu",
                      card.gpu.name + " shares the host's memory, so it cannot be one of several",
                      "Give one GPU.");
    }
    for (const std::string& warning : notes.warnings) {
      if (std::ranges::count(built.warnings, warning) == 0) built.warnings.push_back(warning);
    }
    for (const MachineDefault& taken : notes.defaults) {
      if (std::ranges::count(built.defaults, taken.sentence, &MachineDefault::sentence) == 0)
        built.defaults.push_back(taken);
    }
  }
}

/// Moves what a unified GPU is charged into the one pool.
void merge_pools(const MachineSpec& spec, BuiltMachine& built) {
  Capacity& pool = built.machine.ram;
  Accelerator& accelerator = built.machine.gpus.front();
  if (spec.gpu_memory && *spec.gpu_memory != pool.total) {
    built.warnings.emplace_back("Unified memory is one pool, so machine.ram counts and gpu_memory does not.");
  }
  pool.other_programs += accelerator.memory.other_programs;
  pool.runtime += accelerator.memory.runtime;
  accelerator.gpu.memory_bytes = pool.total;
  accelerator.memory = {};
}

void check_capacity(const Capacity& memory, const char* name, const char* used_key) {
  if (memory.other_programs > memory.total) {
    throw bad_input(used_key,
                    fmt::format("other programs cannot hold {} of {} of {}",
                                format_size(memory.other_programs), format_size(memory.total), name),
                    "Give less, or a larger memory.");
  }
  if (memory.budget > memory.total - memory.other_programs) {
    throw bad_input(
        "machine.budget",
        fmt::format("a budget of {} is larger than the {} of {} that is free", format_size(*memory.budget),
                    format_size(memory.total - memory.other_programs), name),
        "Give a smaller budget, or a larger memory.");
  }
}

/// A mistake in the name of a GPU or slot is still a mistake when the run leaves them idle.
void check_unused_gpu(const MachineSpec& spec, BuiltMachine& built) {
  if (spec.pcie) parse_slot(spec.pcie->text, spec.pcie->where);
  if (!spec.gpu || spec.says_no_gpu()) return;
  built.warnings.push_back(fmt::format("The device is cpu, so the {} is not used.",
                                       find_gpu(spec.gpu->text, spec.gpu->where).name));
}

void apply_profile(const std::shared_ptr<const Profile>& profile, BuiltMachine& built) {
  built.machine.profile = profile;
  apply_costs(*profile, built.machine);
  if (profile->threads == 0) return;
  std::erase_if(built.defaults, [](const MachineDefault& taken) { return taken.aspect == Aspect::cpu; });
  if (profile->threads == built.machine.cpu.cores) return;
  built.warnings.push_back(fmt::format("The profile timed {} threads, so its kernel times are scaled to {}.",
                                       profile->threads, built.machine.cpu.cores));
}

void build_network(const MachineSpec& spec, BuiltMachine& built) {
  constexpr double gigabit = 1e9 / 8;
  // A frame of 1,538 bytes on the wire carries 1,448 of TCP's data (IEEE 802.3, RFC 7323).
  constexpr double payload_share = 1448.0 / 1538;
  // The fastest networks are used through RDMA, at 5 us a hop (NVIDIA/nccl, src/graph/tuning.cc). Slower ones
  // go through both kernels' TCP, taken to be ten times that.
  const double line = spec.network.value_or(10 * gigabit);
  Machine& machine = built.machine;
  machine.gpus_per_root = spec.gpus_per_root.value_or(1);
  machine.nodes = spec.nodes.value_or(1);
  machine.network_bytes_per_s = payload_share * line;
  machine.network_latency_s = spec.network_latency.value_or(line >= 100 * gigabit ? 5e-6 : 50e-6);
  if (machine.nodes == 1) return;
  if (!spec.network)
    note_default(built, Aspect::network, "machine.network", "The network is taken to be 10 Gbit/s Ethernet");
  if (!spec.network_latency) {
    note_default(built, Aspect::network, "machine.network_latency",
                 "A message is taken to cross the network in " + format_duration(machine.network_latency_s));
  }
}

}  // namespace

void charge_framework(const MachineSpec& spec, BuiltMachine& built) {
  Machine& machine = built.machine;
  const Gpu* gpu = machine.gpus.empty() ? nullptr : &machine.gpus.front().gpu;
  const Runtime runtime = runtime_of(spec, gpu);
  const Bytes context = machine.unified() ? context_memory(runtime) : 0;
  const auto processes = std::max<std::int64_t>(1, std::ssize(machine.gpus));
  // What other programs are said to hold includes the system.
  machine.ram.other_programs = std::max(machine.ram.other_programs, machine.ram.runtime - context);
  machine.ram.runtime = context + processes * process_memory(runtime, gpu != nullptr);
  if (spec.runtime || machine.device) return;
  note_default(built, Aspect::gpu_size, "machine.runtime",
               runtime == Runtime::pytorch_eager
                   ? "The runtime is PyTorch, which on this GPU's CUDA loads every kernel at the start"
                   : "The runtime's own memory is taken to be PyTorch's");
}

BuiltMachine build_machine(const MachineSpec& spec) {
  BuiltMachine built;
  Machine& machine = built.machine;
  machine.os = spec.os.value_or(Os::gnu_linux);
  machine.device = spec.effective_device();
  machine.driver = driver_costs;
  machine.engine = fitted_engine_constants();
  if (spec.uses_gpu()) {
    add_accelerators(spec, built);
  } else {
    check_unused_gpu(spec, built);
  }
  build_host(spec, built);
  build_network(spec, built);
  if (spec.measured) apply_profile(spec.measured, built);
  if (machine.unified()) merge_pools(spec, built);

  const bool one_memory = machine.gpus.empty() || machine.unified();
  (one_memory ? machine.ram : machine.gpus.front().memory).budget = spec.budget;
  check_capacity(machine.ram, "RAM", "machine.ram_used");
  for (const Accelerator& card : machine.gpus) check_capacity(card.memory, "GPU memory", "machine.gpu_used");
  return built;
}

}  // namespace spillcast
