#pragma once

#include "sim/policies/engines/engine.hpp"
#include "sim/policies/engines/llama_cpp/flags.hpp"

namespace spillcast::llama_cpp {

/// One start of the engine: its flags, with the defaults of its build filled in.
struct Session {
  Flags flags;
  const Machine& machine;
  ggml::Settings kernels;
  /// The model as the engine computes it.
  Graph graph;
  /// The machine's numbers of the GPUs that it sees, which it calls CUDA0, CUDA1...
  std::vector<int> visible;
  /// Those that take layers. The first also runs the operations whose weights are in RAM.
  std::vector<int> gpus;

  std::int64_t sequences = 1;
  /// llama-bench times the prompt and the output apart, each from the job's depth.
  bool separate_tests = false;
  /// Positions that the job needs, and that the cache has, for each sequence.
  std::int64_t needed_context = 0;
  std::int64_t context = 0;
  /// The cache has room for this many sequences.
  std::int64_t slots = 1;
  /// Whether --fit may shrink `context`.
  bool context_is_default = false;
  DataType key_type = types::fp16;
  DataType value_type = types::fp16;
  /// ik_llama.cpp's -mla. Mainline's latent cache is its 1.
  std::int64_t latent_mode = 0;
  /// The experts for each token, as the rule for streaming counts them.
  std::int64_t routed_width = 0;

  /// What the patterns of -ot have cost so far.
  std::int64_t pattern_steps = 0;

  std::string refusal;
  std::vector<std::string> assumptions;

  const Build& build() const { return kernels.build; }
  bool has(Feature feature) const { return build().has(feature); }
  /// The most tokens in one pass, of all sequences together.
  std::int64_t micro_batch() const;
  void warn(std::string sentence) { flags.warnings.push_back(std::move(sentence)); }
  /// The first reason stands.
  void refuse(std::string reason);
};

Build build_of(const EngineSpec& engine, ggml::Fork fork);

Session open_session(const EngineRequest& request, ggml::Fork fork);

}  // namespace spillcast::llama_cpp
