#include "sim/policies/engines/llama_cpp/homes.hpp"

#include <fmt/format.h>

namespace spillcast::llama_cpp {
namespace {

HostMemory backing_of(const Session& session, const Tensor& tensor, const Override* rule,
                      Bytes weights_in_ram) {
  const Flags& flags = session.flags;
  const bool can_pin = flags.pinned && !session.gpus.empty();
  const HostMemory allocated = can_pin ? HostMemory::pinned : HostMemory::pageable;
  if (!tensor.is_weight()) return HostMemory::pageable;
  const bool overridden = rule != nullptr;
  const bool room = weights_in_ram <= session.machine.ram.usable();
  if (overridden && can_pin && room && session.has(feature::pinned_overrides_with_mmap)) return allocated;
  if (flags.mmap && !flags.run_time_repack) {
    // Locking and registering fail where the pages do not fit, and the engine goes on without.
    if (room && flags.register_host && can_pin) return HostMemory::registered;
    return room && flags.mlock ? HostMemory::pageable : HostMemory::mmap;
  }
  return !overridden || rule->pinned || session.has(feature::pinned_overrides) ? allocated
                                                                               : HostMemory::pageable;
}

/// The weights are one allocation, which is pinned whole or not at all.
void respect_pin_limit(Session& session, std::vector<Home>& homes) {
  const auto pinned = [&](TensorId id) {
    return session.graph.tensors[id].is_weight() && homes[id].place.tier == Tier::ram &&
           is_pinned(homes[id].backing);
  };
  Bytes total = 0;
  for (TensorId id = 0; id < std::ssize(homes); ++id)
    total += pinned(id) ? session.graph.tensors[id].bytes : 0;
  if (total <= session.machine.pin_limit || session.machine.unified()) return;
  for (TensorId id = 0; id < std::ssize(homes); ++id) {
    if (pinned(id)) homes[id].backing = HostMemory::pageable;
  }
  if (total > session.machine.ram.usable()) return;
  session.warn(fmt::format("The system pins at most {}, so all {} of the weights in RAM are pageable.",
                           format_size(session.machine.pin_limit), format_size(total)));
}

/// Windows' driver keeps what an over-full card cannot hold in RAM, where kernels read it over the link.
/// Managed memory moves pages in turn, and so loses them all in each pass.
void spill_overflow(Session& session, const Devices& devices, int gpu, Bytes excess,
                    std::vector<Home>& homes) {
  const Machine& machine = session.machine;
  const bool managed = machine.os == Os::gnu_linux;
  if (excess <= 0 || (managed && !session.flags.unified_memory)) return;
  // Windows lends a GPU no more than half of RAM.
  if (!managed && excess > machine.ram.total / 2) return;
  session.warn(fmt::format("The GPU is over-full by {}. {} pages that through RAM, which is slow.",
                           format_size(excess), managed ? "Managed memory" : "The Windows driver"));
  const bool moves_all = managed && session.gpus.size() == 1;
  // Room for the rounding of each tensor's size.
  excess += mib;
  for (auto id = static_cast<TensorId>(homes.size()); id-- > 0 && (excess > 0 || moves_all);) {
    if (!session.graph.tensors[id].is_weight() || devices.tensors[id] != gpu) continue;
    homes[id] = {{Tier::ram}, managed ? HostMemory::managed : HostMemory::zero_copy};
    excess -= session.graph.tensors[id].bytes;
  }
}

}  // namespace

std::vector<Home> homes_of(Session& session, const Devices& devices, const BuffersByDevice& buffers) {
  std::vector<Home> homes(session.graph.tensors.size());
  for (TensorId id = 0; id < std::ssize(homes); ++id) {
    homes[id] = devices.tensors[id] != host ? Home{{Tier::gpu, devices.tensors[id]}}
                                            : Home{{Tier::ram},
                                                   backing_of(session, session.graph.tensors[id],
                                                              devices.overrides[id], buffers[host].total())};
  }
  respect_pin_limit(session, homes);
  if (session.machine.unified()) return homes;
  for (const int gpu : session.visible)
    spill_overflow(session, devices, gpu, buffers[gpu].total() - session.machine.gpus[gpu].memory.usable(),
                   homes);
  return homes;
}

}  // namespace spillcast::llama_cpp
