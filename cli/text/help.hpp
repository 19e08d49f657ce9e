#pragma once

#include "cli/command.hpp"
#include "cli/text/terminal.hpp"

namespace spillcast {

/// The commands of `group`, or all of them if it is empty.
std::string overview_help(const std::vector<Command>& commands, const std::string& group,
                          const Terminal& terminal);

std::string command_help(const Command& command, const Terminal& terminal);

}  // namespace spillcast
