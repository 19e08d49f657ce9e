#pragma once

#include "sim/machine/ggml/build.hpp"

/// When flags came that the planner may print. Those that the sources do not date are recalled, and err late.
namespace spillcast::ggml::feature {

inline constexpr Feature gpu_layers{202305, always};
inline constexpr Feature batch_threads{202310, always};
inline constexpr Feature split_modes{202402, always};
inline constexpr Feature numa_modes{202403, always};
inline constexpr Feature flash_attention{202405, always};
/// The programs were `main` and `server` before.
inline constexpr Feature llama_prefix{202407, always};
inline constexpr Feature many_sequences{202510, never};
inline constexpr Feature no_host_flag{202511, never};
inline constexpr Feature tensor_split_mode{202605, 202601};
inline constexpr Feature run_time_repack{never, 202501};
inline constexpr Feature fused_experts_flag{never, 202503};
inline constexpr Feature latent_modes{never, 202504};
inline constexpr Feature offload_policy{never, 202506};

}  // namespace spillcast::ggml::feature
