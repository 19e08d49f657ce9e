#include "cli/command.hpp"

namespace spillcast {

// Each is defined in the file of its name.

std::vector<Command> all_commands() {
  return {
      {"list", "Show the catalogue", "spillcast list gpus"},
  };
}

}  // namespace spillcast
