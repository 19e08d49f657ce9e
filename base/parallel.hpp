#pragma once

#include <cstddef>
#include <functional>

namespace spillcast {

/// Calls `work` with each index below `count`, on all cores. Rethrows the first exception once all have
/// stopped.
void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace spillcast
