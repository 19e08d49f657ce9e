#pragma once

#include <cstdint>

namespace spillcast::ggml {

enum class Fork : std::uint8_t { mainline, ik };

/// A behaviour, and the first month (as YYYYMM) in which each fork had it.
struct Feature {
  int mainline;
  int ik;
};

inline constexpr int never = 999'912;
inline constexpr int always = 0;

/// ik_llama.cpp forked in the middle of 2024, so it has what came before. `#N` is a pull request.
namespace feature {
// Placement.
inline constexpr Feature cache_follows_layers{202312, always};
inline constexpr Feature tensor_overrides{202504, 202502};
inline constexpr Feature cpu_moe{202508, 202508};
inline constexpr Feature cpu_moe_takes_last_layers{never, 202608};
inline constexpr Feature all_layers_by_default{202509, never};
inline constexpr Feature output_layer_first{202512, never};
inline constexpr Feature fit_by_default{202512, never};
/// Tensors that -ot sends to the CPU are pinned when there is no mapping.
inline constexpr Feature pinned_overrides{202508, 202603};
inline constexpr Feature pinned_overrides_with_mmap{never, 202603};  // #1510
/// Mainline's own interleaving of RAM weights, for the CPU's matrix kernels.
inline constexpr Feature repacked_q4_0{202412, never};
inline constexpr Feature repacked_q4_k{202504, never};
inline constexpr Feature repacked_mxfp4{202603, never};
inline constexpr Feature amx{202411, never};

// Execution.
inline constexpr Feature micro_batches{202403, always};
inline constexpr Feature operation_offload{202403, always};  // #6083
inline constexpr Feature offload_threshold_variable{202601, never};
inline constexpr Feature expert_threshold{never, 202506};      // #520
inline constexpr Feature copies_used_experts{202508, 202510};  // #15346
inline constexpr Feature interleaved_types_on_gpu{never, 202506};
inline constexpr Feature pipelining{202403, always};
inline constexpr Feature cuda_graphs{202406, always};  // merged in the course of 2024-05
inline constexpr Feature cuda_graphs_on_volta{202601, never};
inline constexpr Feature cuda_graphs_for_experts{202505, 202508};  // #13014, at the end of 2025-04
inline constexpr Feature cuda_graphs_for_splits{202601, 202512};   // #18934
/// A decode step keeps the graph of the step before, where it used to build and split a new one.
inline constexpr Feature graph_reuse{202508, 202512};

// Kernels.
inline constexpr Feature integer_vector_kernels{202307, always};
inline constexpr Feature integer_tensor_cores{202407, always};
inline constexpr Feature tiled_cpu_kernels{202404, always};
/// One launch serves all experts, where the host used to loop over them.
inline constexpr Feature grouped_expert_vectors{202505, 202504};
inline constexpr Feature grouped_expert_matrices{202505, 202509};
inline constexpr Feature fused_norms{202507, 202409};
inline constexpr Feature fused_gates{202510, 202509};
inline constexpr Feature fused_activation{202507, 202411};
inline constexpr Feature fused_sums{202509, 202411};
inline constexpr Feature fused_routing{202510, 202510};
inline constexpr Feature interleaves_on_the_fly{never, 202507};
inline constexpr Feature fused_experts_by_default{202510, 202510};
inline constexpr Feature shared_key_decoding{202503, 202505};
inline constexpr Feature shared_key_decoding_on_ada{202509, 202505};
inline constexpr Feature skips_masked_keys{202508, 202509};
inline constexpr Feature tiled_cpu_attention{202602, 202409};

// The cache.
inline constexpr Feature flash_attention_by_default{202509, 202510};
inline constexpr Feature window_sized_cache{202506, never};  // merged late in 2025-05
inline constexpr Feature latent_cache_by_default{202504, 202511};
inline constexpr Feature latent_cache_without_values{202601, always};
inline constexpr Feature capped_attention_by_default{never, 202608};
inline constexpr Feature context_of_4096{202411, never};
inline constexpr Feature context_of_model{202512, always};
}  // namespace feature

/// Which program, as of when.
struct Build {
  Fork fork = Fork::mainline;
  /// YYYYMM.
  int month = never - 1;

  bool is_ik() const { return fork == Fork::ik; }
  bool has(Feature feature) const { return month >= (is_ik() ? feature.ik : feature.mainline); }
  bool operator==(const Build&) const = default;
};

/// What a run's flags and date mean for its kernels.
struct Settings {
  Build build;
  /// For passes of more than one token; 0 is as for decoding.
  std::int32_t batch_threads = 0;
  /// GPUs that each compute a part of every matrix product.
  std::int32_t sharing_gpus = 1;
  /// They share attention too, and exchange results twice a layer in place of once a product.
  bool shares_heads = false;
  bool flash_attention = false;
  bool fused_experts = false;
  /// A prompt expands the whole latent cache to keys and values.
  bool expands_latents = false;
  /// Threads and pages are placed with the sockets in mind.
  bool numa = false;

  bool operator==(const Settings&) const = default;
};

}  // namespace spillcast::ggml
