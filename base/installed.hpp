#pragma once

#include <string>
#include <string_view>

namespace spillcast {

/// The path of another part of this installation or build, such as "lib/libspillcast_cuda.so". It is found
/// from the program or library that holds this code, so that the whole can be moved.
std::string installed_path(std::string_view relative);

}  // namespace spillcast
