#pragma once

#include "sim/policies/engines/llama_cpp/flag_dates.hpp"
#include "sim/policies/engines/llama_cpp/session.hpp"

namespace spillcast::llama_cpp {

/// A command line to edit. Each program spells a flag in its own way, which has changed over time.
class Command {
 public:
  Command(const EngineSpec& engine, const Build& build);

  const Flags& flags() const { return flags_; }
  const Build& build() const { return build_; }
  bool is_bench() const { return flags_.program == Program::bench; }
  /// Whether it takes several sequences at once.
  bool is_server() const { return flags_.server; }

  /// Removes every use of these flags, which have spaces between them, under any of their names.
  void drop(std::string_view names);
  std::string text() const;

  /// A switch that is on.
  std::string on(const std::string& flag) const { return is_bench() ? flag + " 1" : flag; }
  std::string flash_attention(bool enabled) const;
  std::string no_mmap() const { return is_bench() ? "-mmp 0" : "--no-mmap"; }
  std::string tensor_split(const std::vector<std::int64_t>& layers) const;

 private:
  Build build_;
  CommandLine line_;
  Flags flags_;
  /// Indexed as the line's words.
  std::vector<bool> dropped_;
};

/// Makes the flags a whole command that starts the same session. See `EnginePlanning::complete`.
void complete_command(const EngineRequest& request, ggml::Fork fork, Scenario& scenario,
                      std::vector<std::string>& notes);

}  // namespace spillcast::llama_cpp
