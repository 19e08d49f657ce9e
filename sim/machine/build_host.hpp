#pragma once

#include "sim/machine/build_machine.hpp"

namespace spillcast {

/// Records a default. The sentence gains the key's name and a full stop.
void note_default(BuiltMachine& built, Aspect aspect, const std::string& key, const std::string& sentence);

/// Adds the RAM, CPU and disk to a machine whose GPUs are already there.
void build_host(const MachineSpec& spec, BuiltMachine& built);

}  // namespace spillcast
