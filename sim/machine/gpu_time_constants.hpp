#pragma once

namespace spillcast {

/// The constants of the kernel model, which all GPUs share. scripts/fit_kernels.py writes the values, and
/// keeps each within the plausible range that follows it. "Early" is before Volta.
struct KernelConstants {
  /// The least time of any kernel: its start, one trip to memory and its end.
  double floor_seconds = 2.286e-06;  // 1e-6 to 3e-6

  /// The share of data-sheet bandwidth that is left by refresh, row misses and bus turnarounds.
  double dram_share = 0.9364;  // 0.85 to 0.98

  double hbm_dram_share = 0.8715;         // 0.8 to 0.98
  double inline_ecc_dram_share = 0.8157;  // 0.7 to 0.9
  double early_dram_share = 0.7393;       // 0.7 to 0.85
  /// Lost while the queue of loads fills and empties.
  double ramp_clocks = 2966;  // 300 to 20000
  /// What one SM's tile can load from L2.
  double sm_bytes_per_clock = 53.3;  // 16 to 128

  /// Where memory and arithmetic take equally long, the share of one that the other fails to hide.
  double unhidden_share = 0.4515;  // 0.1 to 0.8
  /// What is left of such stalls where copies and tensor cores run apart from the threads, as on Hopper.
  double asynchronous_stall_share = 0.6081;  // 0.2 to 1

  /// Energy in a 7 nm process, with the feeding of the operands.
  double tensor_joules_per_flop = 6.511e-13;  // 4e-13 to 2e-12
  /// What is left of that where one instruction shares its operands among four warps, as on Hopper.
  double asynchronous_energy_share = 0.5748;  // 0.4 to 1
  double fp32_joules_per_flop = 1.108e-11;    // 3e-12 to 4e-11
  double dram_joules_per_byte = 6.863e-11;    // 3e-11 to 1.5e-10
  /// Energy goes as the process's feature size to this power.
  double process_exponent = 0.6805;  // 0.2 to 1.5

  /// The share of the data-sheet rate that a GEMM's main loop reaches.
  double tensor_share = 0.9129;  // 0.7 to 1
  /// A GeForce runs above its stated clock, and its half-rate tensor cores are easily kept full.
  double geforce_tensor_share = 1.046;  // 0.95 to 1.12
  double fp32_share = 0.8645;           // 0.7 to 1
  /// Where an SM has 128 lanes, every load takes the issue slot of a multiply.
  double wide_fp32_share = 0.7251;  // 0.6 to 1
  /// Filling the pipeline of a 128 x 128 tile and writing its result.
  double tile_clocks = 1198;  // 100 to 10000
  /// The kernel that sums the pieces of a product that was split along k.
  double split_sum_clocks = 5230;  // 1000 to 20000
  /// The side of the patch of the result that one SM adds to a wave, whose tiles share operands in L2.
  double patch_side = 68.97;  // 30 to 300
  /// The extra DRAM traffic, as a multiple of the reads, of rows that straddle sectors.
  double straddle_share = 0.6143;       // 0.05 to 2
  double early_straddle_share = 3.364;  // 0.2 to 5
  /// The kernel before a quantised product, which converts or reorders its activations.
  double quantise_seconds = 4.891e-06;       // 1e-6 to 6e-6
  double quantise_clocks_per_value = 0.663;  // 0.01 to 1

  /// Attention's kernels: the cache's append, the attention itself and the merging of its splits.
  double attention_floor_seconds = 5.435e-06;  // 2e-6 to 1.2e-5
  double attention_floor_clocks = 1.039e+04;   // 1000 to 20000
  /// The share of a GEMM's rate that attention's two products reach.
  double attention_share = 0.7472;  // 0.4 to 1
  /// An SM's time for one score's exponential, maximum and sum.
  double softmax_clocks = 0.03948;  // 0.01 to 0.3
  /// Loading one value of a tile's queries or writing one of its result.
  double attention_end_clocks = 0.1384;  // 0.02 to 1
  /// Finding a tile's sequence and its pages.
  double attention_tile_clocks = 7276;  // 500 to 20000

  /// Decoding splits a sequence between SMs once it would take one SM this long.
  double decode_split_clocks = 1.148e+04;  // 3000 to 100000
  /// Prefill does so only past this many keys.
  double prefill_split_keys = 1.751e+04;  // 512 to 65536
  /// Passes over the new keys and values, to append them to the cache.
  double append_passes = 2.806;  // 0.5 to 4

  /// An SM's time for one value of elementwise work, where it is not waiting for DRAM.
  double value_clocks = 0.1959;          // 0.02 to 1
  double reduced_value_clocks = 0.6745;  // 0.05 to 2

  /// The extra traffic of a reduction whose rows have left L2 before they are read again.
  double reread_share = 0.5498;  // 0.1 to 1
  /// The share of L2 that still holds what the kernel before wrote.
  double warm_l2_share = 0.09839;  // 0.02 to 1

  // Convolutions. These are fitted last, with those above held.

  /// The share of a GEMM's rate that is left by gathering an image's patches.
  double convolution_share = 0.9567;         // 0.5 to 1.2
  double convolution_tensor_share = 0.6066;  // 0.5 to 1.2
  /// The kernel that works out the patches' offsets.
  double convolution_floor_seconds = 1.998e-05;         // 1e-6 to 2e-5
  double convolution_tensor_floor_seconds = 8.202e-06;  // 1e-6 to 2e-5
  /// What is left of that rate where the input's gradient is scattered, and where it is gathered.
  double scatter_share = 0.3134;        // 0.1 to 1
  double input_gradient_share = 1.005;  // 0.5 to 1.2
  /// The share of the taps that a stride skips which the input's gradient multiplies even so.
  double stride_waste = 0.4458;       // 0.02 to 1
  double tensor_stride_waste = 0.21;  // 0.02 to 1
  /// Without tensor cores, the weight's gradient is cleared first and then summed with atomic additions.
  double weight_gradient_share = 0.7293;         // 0.3 to 1.2
  double weight_gradient_seconds = 2.605e-05;    // 1e-6 to 1e-4
  double tensor_weight_gradient_share = 0.8775;  // 0.3 to 1.2
  /// The share of a GEMM's rate that Winograd's products reach, with the transforms inside or apart.
  double fused_winograd_share = 0.6531;   // 0.5 to 1.3
  double staged_winograd_share = 0.8354;  // 0.5 to 1.3
  /// The share of streaming's bandwidth that the transforms reach, and the floors of their kernels.
  double transform_share = 0.6844;             // 0.3 to 1.2
  double transform_floor_seconds = 2.072e-05;  // 4e-6 to 6e-5
};

}  // namespace spillcast
