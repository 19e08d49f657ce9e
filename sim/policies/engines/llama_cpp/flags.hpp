#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/names.hpp"
#include "sim/machine/ggml/build.hpp"
#include "sim/model/data_type.hpp"
#include "sim/policies/engines/command_line.hpp"

namespace spillcast::llama_cpp {

using ggml::Build;
using ggml::Feature;
namespace feature = ggml::feature;

/// Their defaults differ. `bench` is llama-bench; `other` is the server, llama-cli and the rest.
enum class Program : std::uint8_t { unnamed, bench, other };

/// `graph` is ik_llama.cpp's name for `tensor`.
enum class SplitMode : std::uint8_t { layer, none, row, tensor, graph };

constexpr auto names_of(SplitMode /*tag*/) {
  return name_list("layer", "none", "row", "tensor", "graph");
}

/// In place of a GPU's number.
inline constexpr int host = -1;
/// For -ngl and --n-cpu-moe.
inline constexpr std::int64_t all_layers = 1 << 20;

/// One rule of -ot, --cpu-moe or --n-cpu-moe.
struct Override {
  /// Empty for the last two, which take the routed experts of `expert_layers` blocks.
  std::optional<std::string> pattern;
  std::int64_t expert_layers = 0;
  int device = host;
  /// CUDA_Host was asked for by name.
  bool pinned = false;
  /// Indexed by tensor, once the pattern has been tried on a model.
  std::vector<bool> matches;
};

struct FlagRule;

/// Where a command line has a known flag: among its words, or as a variable of its environment.
struct FlagUse {
  const FlagRule* rule = nullptr;
  std::ptrdiff_t first_word = 0;
  std::ptrdiff_t end_word = 0;
  std::string variable;
};

/// What a command line says. An empty value is left to the build's default.
struct Flags {
  Program program = Program::unnamed;
  bool server = false;
  std::optional<std::string> model;
  /// -hf, and the file of -hff or -mu. Nothing is downloaded, but the names tell the weights' type.
  std::optional<std::string> repository, remote_file;
  /// llama-bench's test.
  std::optional<std::int64_t> prompt, output, depth;
  /// -pg, whose output follows its prompt.
  bool one_test = false;

  std::optional<std::int64_t> gpu_layers;
  std::vector<Override> overrides;
  SplitMode split_mode = SplitMode::layer;
  std::vector<double> tensor_split;
  std::int64_t main_gpu = 0;
  /// CUDA_VISIBLE_DEVICES, and --device, which counts among those.
  std::optional<std::vector<int>> visible_devices, devices;
  std::optional<bool> fit;
  std::vector<double> fit_margins_mib;
  std::int64_t fit_context = 4096;

  bool mmap = true;
  bool mlock = false;
  bool pinned = true;
  bool register_host = false;
  bool unified_memory = false;
  /// Pages are spread over the sockets, unless the program is bound to one.
  bool numa = false;
  bool one_node = false;
  bool repack = true;
  bool run_time_repack = false;

  std::optional<std::int64_t> context, batch, parallel;
  std::int64_t micro_batch = 512;
  bool unified_cache = false;
  bool cache_offload = true;
  bool full_windows = false;
  std::optional<DataType> key_type, value_type;
  std::optional<bool> flash_attention;
  std::optional<std::int64_t> mla, attention_scratch_mib;

  std::optional<std::int64_t> threads, batch_threads;
  bool offload_dense = true;
  bool offload_experts = true;
  std::optional<std::int64_t> offload_threshold;
  std::optional<bool> only_used_experts, fused_experts;
  std::optional<std::int64_t> experts_used;
  /// -ser leaves the router's result as wide as it was, and marks the experts that it drops.
  bool marks_dropped_experts = false;
  bool cuda_graphs = true;

  std::vector<FlagUse> uses;
  std::vector<std::string> warnings;

  /// Among how many sequences -c is divided, for a job that has `sequences`.
  std::int64_t slots_for(std::int64_t sequences) const {
    return unified_cache ? sequences : std::max(sequences, parallel.value_or(1));
  }
};

/// Throws bad input.
Flags parse_flags(const CommandLine& line, const Build& build);

}  // namespace spillcast::llama_cpp
