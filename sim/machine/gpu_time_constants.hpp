#pragma once

namespace spillcast {

/// The constants of the kernel model, which all GPUs share. scripts/fit_kernels.py writes the values, and
/// keeps each within the plausible range that follows it. "Early" is before Volta.
struct KernelConstants {
  /// The least time of any kernel: its start, one trip to memory and its end.
  double floor_seconds = 2e-6;  // 1e-6 to 3e-6

  /// The share of data-sheet bandwidth that is left by refresh, row misses and bus turnarounds.
  double dram_share = 0.92;  // 0.85 to 0.98
  
  double inline_ecc_dram_share = 0.9;  // 0.7 to 0.9
  double early_dram_share = 0.85;  // 0.7 to 0.85
  /// Lost while the queue of loads fills and empties.
  double ramp_clocks = 2e-6;  // 300 to 20000
  /// What one SM's tile can load from L2.
  double sm_bytes_per_clock = 40;  // 16 to 128
  
  /// Where memory and arithmetic take equally long, the share of one that the other fails to hide.
  double unhidden_share = 0.2;  // 0.1 to 0.8
  /// What is left of such stalls where copies and tensor cores run apart from the threads, as on Hopper.
  double asynchronous_stall_share = 0.5;  // 0.2 to 1

  /// Energy at the boost clock in a 7 nm process, with the feeding of the operands.
  double tensor_joules_per_flop = 1.2e-12;  // 3e-13 to 4e-12
  double fp32_joules_per_flop = 1.2e-11;  // 3e-12 to 4e-11
  double dram_joules_per_byte = 6e-11;  // 2e-11 to 2e-10
  /// Energy goes as the process's feature size to this power.
  double tensor_process_exponent = 0.7;  // 0.2 to 1.5
  double fp32_process_exponent = 0.7;  // 0.2 to 1.5
  /// Under the power limit, the clock goes as the power to this exponent, because the voltage falls too.
  double throttle_exponent = 0.5;  // 0.3 to 1

  /// The share of the data-sheet rate that a GEMM's main loop reaches.
  double tensor_share = 0.92;  // 0.7 to 1
  /// A GeForce runs above its stated clock, and its half-rate tensor cores are easily kept full.
  double geforce_tensor_share = 1.08;  // 0.95 to 1.12
  double fp32_share = 0.92;  // 0.7 to 1
  /// Where an SM has 128 lanes, every load takes the issue slot of a multiply.
  double wide_fp32_share = 0.8;  // 0.6 to 1
  /// Filling the pipeline of a 128 x 128 tile and writing its result.
  double tile_clocks = 1000;  // 100 to 10000
  /// The kernel that sums the pieces of a product that was split along k.
  double split_sum_clocks = 3000;  // 1000 to 20000
  /// The side of the patch of the result that one SM adds to a wave, whose tiles share operands in L2.
  double patch_side = 100;  // 30 to 300
  /// The extra DRAM traffic of rows that straddle sectors.
  double straddle_share = 0.5;  // 0.05 to 2
  double early_straddle_share = 1;  // 0.2 to 5
  /// The kernel before a quantised product, which converts or reorders its activations.
  double quantise_seconds = 3e-6;  // 1e-6 to 6e-6
  double quantise_clocks_per_value = 0.1;  // 0.01 to 1
  

  /// Attention's kernels: the cache's append, the attention itself and the merging of its splits.
  double attention_floor_seconds = 8e-6;  // 2e-6 to 1.2e-5
  double attention_floor_clocks = 8e-6;  // 1000 to 20000
  /// The share of a GEMM's rate that attention's two products reach.
  double attention_share = 0.7;  // 0.4 to 1
  /// An SM's time for one score's exponential, maximum and sum.
  double softmax_clocks = 0.08;  // 0.01 to 0.3
  /// Loading one value of a tile's queries or writing one of its result.
  double attention_end_clocks = 0.2;  // 0.02 to 1
  /// Finding a tile's sequence and its pages.
  double attention_tile_clocks = 3000;  // 500 to 20000
  
  /// The keys below which a sequence is not split between SMs.
  double decode_split_keys = 256;  // 128 to 4096
  double prefill_split_keys = 256;  // 512 to 65536
  /// Passes over the new keys and values, to append them to the cache.
  double append_passes = 2;  // 0.5 to 4

  /// An SM's time for one value of elementwise work, where it is not waiting for DRAM.
  double value_clocks = 0.2;  // 0.02 to 1
  double reduced_value_clocks = 0.5;  // 0.05 to 2
  
  /// The extra traffic of a reduction whose rows have left L2 before they are read again.
  double reread_share = 0.5;  // 0.1 to 1
  /// The share of L2 that still holds what the kernel before wrote.
  double warm_l2_share = 0.3;  // 0.02 to 1
};

}  // namespace spillcast
