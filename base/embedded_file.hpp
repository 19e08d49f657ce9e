#pragma once

#include <span>
#include <string_view>

namespace spillcast {

/// A data file compiled into the program by `spillcast_embed` (cmake/embed.cmake).
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace spillcast
