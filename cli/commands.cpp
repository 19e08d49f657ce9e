#include "cli/command.hpp"

namespace spillcast {

// Each is defined in the file of its name.
Command compare_command();

std::vector<Command> all_commands() {
  return {
      compare_command(),
      {"list", "Show the catalogue", "spillcast list gpus"},
  };
}

}  // namespace spillcast
