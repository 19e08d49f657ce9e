#pragma once

#include "sim/policies/engines/llama_cpp/command.hpp"

namespace spillcast::llama_cpp {

/// Spellings of one choice, of which a command has one. An empty one leaves it to the default.
struct Tuning {
  std::vector<std::string> spellings;
  std::int64_t start = 0;
};

/// The choices beside placement that this program and build have, and that could matter to this job. Their
/// flags are dropped from `command`, which keeps the others. `largest_batch` is of the job's sequences.
std::vector<Tuning> tunings_of(Command& command, const EngineRequest& request, std::int64_t largest_batch,
                               bool weights_in_ram);

}  // namespace spillcast::llama_cpp
