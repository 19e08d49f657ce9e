#pragma once

#include <functional>
#include <string_view>

namespace spillcast {

/// Called on the caller's own thread about twenty times a second, with the share of the present stage that is
/// done. Returning false stops the work.
using Progress = std::function<bool(double done, std::string_view stage)>;

}  // namespace spillcast
