#pragma once

#include <string>
#include <vector>

#include "sim/machine/machine.hpp"
#include "sim/scenario/machine_spec.hpp"

namespace spillcast {

/// What a default bears on, so that a report can leave out those that did not matter.
enum class Aspect : std::uint8_t {
  gpu,
  gpu_size,
  link,
  ram_size,
  ram_rate,
  pin_limit,
  cpu,
  disk_read,
  disk_write,
  network,
};

struct MachineDefault {
  /// The key that would replace it: "machine.ram".
  std::string key;
  /// "RAM is taken to be 64 GiB (machine.ram)."
  std::string sentence;
  Aspect aspect = Aspect::gpu;
};

struct BuiltMachine {
  Machine machine;
  std::vector<std::string> warnings;
  std::vector<MachineDefault> defaults;
};

/// Throws bad input for an unknown GPU, link or kind of RAM, and for sizes that contradict each other.
BuiltMachine build_machine(const MachineSpec& spec);

/// For a train job: RAM's runtime becomes the framework's own processes, and the system counts as another
/// program.
void charge_framework(const MachineSpec& spec, BuiltMachine& built);

}  // namespace spillcast
