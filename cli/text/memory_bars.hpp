#pragma once

#include <span>
#include <string>

#include "api/prediction.hpp"
#include "cli/text/terminal.hpp"

namespace spillcast {

/// A bar and a legend for each memory. Brackets stand for its capacity, and what does not fit spills past
/// them.
std::string memory_bars(std::span<const MemoryUse> memories, const Terminal& terminal);

}  // namespace spillcast
