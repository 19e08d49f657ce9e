#pragma once

#include <array>
#include <string_view>

namespace spillcast {

/// What outside engines cost beyond the data sheets. The values here are priors, from what the work consists
/// of. A machine carries its own copy, so a fit can vary them.
struct EngineConstants {
  // llama.cpp and ik_llama.cpp.
  double ggml_kernel_clocks = 4000;
  double ggml_sm_bytes_per_clock = 10;
  double ggml_row_clocks = 50;
  double ggml_gpu_codebook_factor = 1.4;
  double ggml_tile_operations_per_clock = 760;
  double ggml_dp4a_share = 0.35;
  double ggml_attention_operations_per_clock = 400;
  double ggml_key_clocks = 0.12;
  double ggml_cache_read_share = 0.85;
  double ggml_launch_clocks = 10000;
  double ggml_build_clocks = 5000;
  double ggml_split_s = 25e-6;
  double ggml_windows_driver_factor = 2;
  double ggml_ram_share = 0.8;
  double ggml_core_read_factor = 1.1;
  double ggml_barrier_s = 0.8e-6;
  double ggml_dot_products_per_clock = 10;
  double ggml_cpu_codebook_factor = 2.5;
  double ggml_tile_products_per_clock = 10;
  double ggml_amx_products_per_clock = 14;
  double ik_tile_products_per_clock = 16;
  double ggml_avx512_gain = 1.5;
  double routing_evenness = 1.5;
  double gpt_oss_routing_evenness = 0.25;

  // Programs written in Python, on PyTorch.
  double python_operator_s = 14e-6;
  double next_token_s = 1e-3;
  double module_hook_s = 100e-6;
  double reallocate_s = 300e-6;
  double gpu_idle_watts = 30;
  double mapped_weight_share = 0.86;
  double swap_in_s = 500e-6;
  double strided_kernel_share = 0.65;
  double cpu_operator_share = 0.5;
  double parallel_copy_gain = 2;
  double partition_s = 400e-6;

  // Training.
  double attention_gradient_factor = 2.5;
  double training_product_share = 0.95;
  double training_pass_share = 0.85;
  double training_convolution_share = 1;
  double batch_norm_share = 0.7;
  double cpu_update_share = 0.5;
};

/// What a machine is built with.
EngineConstants fitted_engine_constants();

struct EngineConstant {
  std::string_view name;
  double EngineConstants::*member;
  /// What physics allows.
  double lowest;
  double highest;
  std::string_view meaning;

  constexpr double prior() const { return EngineConstants{}.*member; }
};

inline constexpr std::array engine_constant_table{
    // llama.cpp and ik_llama.cpp.
    EngineConstant{"ggml_kernel_clocks", &EngineConstants::ggml_kernel_clocks, 2000, 8000,
                   "A GPU's clocks to start and end one of ggml's kernels"},
    EngineConstant{"ggml_sm_bytes_per_clock", &EngineConstants::ggml_sm_bytes_per_clock, 5, 20,
                   "What one SM loads and unpacks in ggml's vector and elementwise kernels"},
    EngineConstant{"ggml_row_clocks", &EngineConstants::ggml_row_clocks, 15, 150,
                   "An SM's time to start one row's block in a vector kernel and sum its threads' parts"},
    EngineConstant{"ggml_gpu_codebook_factor", &EngineConstants::ggml_gpu_codebook_factor, 1, 3,
                   "A GPU's time to unpack a weight from a codebook, against a 4-bit one"},
    EngineConstant{"ggml_tile_operations_per_clock", &EngineConstants::ggml_tile_operations_per_clock, 400,
                   1400, "One SM's operations in ggml's int8 tensor-core kernels"},
    EngineConstant{"ggml_dp4a_share", &EngineConstants::ggml_dp4a_share, 0.15, 0.6,
                   "The share of the dp4a peak that ggml's tiles reach without tensor cores"},
    EngineConstant{"ggml_attention_operations_per_clock",
                   &EngineConstants::ggml_attention_operations_per_clock, 200, 800,
                   "One SM's operations in ggml's tensor-core attention"},
    EngineConstant{"ggml_key_clocks", &EngineConstants::ggml_key_clocks, 0.04, 0.25,
                   "An SM's time for one cached value and one head in vector attention"},
    EngineConstant{"ggml_cache_read_share", &EngineConstants::ggml_cache_read_share, 0.6, 1,
                   "The share of a GPU's streaming rate that reading a KV cache reaches"},
    EngineConstant{"ggml_launch_clocks", &EngineConstants::ggml_launch_clocks, 5000, 25000,
                   "The host's time to dispatch and launch one kernel"},
    EngineConstant{"ggml_build_clocks", &EngineConstants::ggml_build_clocks, 1500, 15000,
                   "The host's time to build, split and allocate the nodes of one operation"},
    EngineConstant{"ggml_split_s", &EngineConstants::ggml_split_s, 5e-6, 100e-6,
                   "Handing a graph's next split to another processor"},
    EngineConstant{"ggml_windows_driver_factor", &EngineConstants::ggml_windows_driver_factor, 1, 4,
                   "Launches and splits under Windows' display driver, against Linux"},
    EngineConstant{"ggml_ram_share", &EngineConstants::ggml_ram_share, 0.6, 0.9,
                   "The most that ggml's threads draw of the RAM channels' peak"},
    EngineConstant{"ggml_core_read_factor", &EngineConstants::ggml_core_read_factor, 0.7, 2,
                   "One core's read rate, against its memcpy rate"},
    EngineConstant{"ggml_barrier_s", &EngineConstants::ggml_barrier_s, 0.2e-6, 2.5e-6,
                   "One level of a barrier between CPU threads, with its imbalance"},
    EngineConstant{"ggml_dot_products_per_clock", &EngineConstants::ggml_dot_products_per_clock, 5, 18,
                   "Quantised weights that an AVX2 core multiplies with one token"},
    EngineConstant{"ggml_cpu_codebook_factor", &EngineConstants::ggml_cpu_codebook_factor, 1.3, 5,
                   "A CPU's time for a weight from a codebook, against a 4-bit one"},
    EngineConstant{"ggml_tile_products_per_clock", &EngineConstants::ggml_tile_products_per_clock, 5, 20,
                   "Multiplications of an AVX2 core in llama.cpp's matrix kernels"},
    EngineConstant{"ggml_amx_products_per_clock", &EngineConstants::ggml_amx_products_per_clock, 8, 40,
                   "Multiplications of a core in llama.cpp's AMX kernels, which unpacking bounds"},
    EngineConstant{"ik_tile_products_per_clock", &EngineConstants::ik_tile_products_per_clock, 9, 28,
                   "Multiplications of an AVX2 core in ik_llama.cpp's matrix kernels"},
    EngineConstant{"ggml_avx512_gain", &EngineConstants::ggml_avx512_gain, 1.1, 2.2,
                   "Those kernels with AVX-512, against AVX2"},
    EngineConstant{"routing_evenness", &EngineConstants::routing_evenness, 0.3, 10,
                   "The gamma shape of the experts' popularity, in models trained to balance them"},
    EngineConstant{"gpt_oss_routing_evenness", &EngineConstants::gpt_oss_routing_evenness, 0.1, 1,
                   "The same in gpt-oss, where 512 tokens use 72 to 95 of 128 experts"},

    // Programs written in Python, on PyTorch.
    EngineConstant{"python_operator_s", &EngineConstants::python_operator_s, 4e-6, 30e-6,
                   "Calling one PyTorch operator from Python, its launch included"},
    EngineConstant{"next_token_s", &EngineConstants::next_token_s, 0.2e-3, 4e-3,
                   "A generation loop's work between two passes"},
    EngineConstant{"module_hook_s", &EngineConstants::module_hook_s, 20e-6, 500e-6,
                   "accelerate's hooks around one module"},
    EngineConstant{"reallocate_s", &EngineConstants::reallocate_s, 50e-6, 2e-3,
                   "Freeing and allocating one tensor through the driver"},
    EngineConstant{"gpu_idle_watts", &EngineConstants::gpu_idle_watts, 10, 45,
                   "What a hot card at full clock draws for no work, which long runs of products cannot use"},
    // 64 bytes of data in 88 on the line, against 128 in 152.
    EngineConstant{"mapped_weight_share", &EngineConstants::mapped_weight_share, 0.5, 1,
                   "The share of the link's rate that is left when a product reads rows of a tile in place"},
    EngineConstant{"swap_in_s", &EngineConstants::swap_in_s, 100e-6, 3e-3,
                   "DeepSpeed's work between the end of one disk read and the start of the next"},
    EngineConstant{"strided_kernel_share", &EngineConstants::strided_kernel_share, 0.4, 1,
                   "The share of GPU memory's rate that PyTorch's strided and broadcasting kernels reach"},
    EngineConstant{"cpu_operator_share", &EngineConstants::cpu_operator_share, 0.25, 1,
                   "The share of RAM's rate that PyTorch's casts and batched products reach on the CPU"},
    EngineConstant{"parallel_copy_gain", &EngineConstants::parallel_copy_gain, 1, 4,
                   "PyTorch's copy into fresh pinned memory, as a multiple of one thread's memcpy"},
    EngineConstant{"partition_s", &EngineConstants::partition_s, 100e-6, 2e-3,
                   "DeepSpeed's book-keeping to fetch and release one module"},

    // Training.
    EngineConstant{"attention_gradient_factor", &EngineConstants::attention_gradient_factor, 2, 4,
                   "Fused attention's backward pass, five products, against its forward pass of two"},
    EngineConstant{"training_product_share", &EngineConstants::training_product_share, 0.75, 1.15,
                   "A training step's products, with their transposed operands, against the kernel model"},
    EngineConstant{"training_pass_share", &EngineConstants::training_pass_share, 0.5, 1,
                   "The share of a tuned kernel's speed that a trainer's elementwise passes reach"},
    EngineConstant{"training_convolution_share", &EngineConstants::training_convolution_share, 0.6, 1.6,
                   "A framework's tuned convolutions in a whole network, against the kernel model"},
    EngineConstant{"batch_norm_share", &EngineConstants::batch_norm_share, 0.35, 1,
                   "The share of GPU memory's rate that batch norm's reductions over a channel reach"},
    EngineConstant{"cpu_update_share", &EngineConstants::cpu_update_share, 0.15, 1,
                   "The share of RAM's rate that a framework's optimizer reaches on the CPU"},
};

static_assert(sizeof(EngineConstants) == engine_constant_table.size() * sizeof(double),
              "list every constant");

}  // namespace spillcast
