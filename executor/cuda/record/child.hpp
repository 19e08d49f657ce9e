#pragma once

#include <string>
#include <vector>

namespace spillcast::record {

/// Runs a command, found on the PATH, with `settings` ("NAME=value") added to the environment. Until it ends,
/// signals that ask this process to stop go to the child instead. One call at a time.
/// Returns the status as a shell gives it: 128 plus the signal, if one ended the child.
int run_child(const std::vector<std::string>& command, const std::vector<std::string>& settings,
              bool output_to_stderr);

}  // namespace spillcast::record
