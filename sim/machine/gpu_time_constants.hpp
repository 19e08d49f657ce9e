#pragma once

namespace spillcast {

/// The constants of the kernel model, which all GPUs share. scripts/fit_kernels.py writes the values, and
/// keeps each within the physically plausible range that follows it.
struct KernelConstants {
  /// From a kernel's start to its first loads' return, and its last stores' drain.
  double floor_seconds = 1.958e-06;  // 1e-6 to 4e-6
  /// A second kernel within one operation, which sums split products or quantises activations.
  double helper_kernel_seconds = 4.85e-06;  // 1e-6 to 6e-6

  /// The share of data-sheet bandwidth that is left by refresh, row misses and bus turnarounds.
  double dram_share = 0.9277;  // 0.8 to 0.98
  /// What inline check bits leave of that.
  double inline_ecc_share = 0.8786;  // 0.8 to 1
  /// What the memory controllers before Volta reach of it.
  double early_dram_share = 0.7065;  // 0.7 to 1
  /// The time lost while the queue of loads fills and empties.
  double ramp_seconds = 8.749e-07;  // 2e-7 to 1e-5
  /// What one SM can load from L2.
  double sm_bytes_per_clock = 98.11;  // 16 to 128
  /// Where two limits are equal, the share of one that the other fails to hide.
  double unhidden_share = 0.5383;  // 0.02 to 0.6

  /// Energy at the boost clock in a 7 nm process, with the feeding of the operands.
  double tensor_joules_per_flop = 8.156e-13;  // 3e-13 to 4e-12
  double fp32_joules_per_flop = 1.473e-11;    // 3e-12 to 4e-11
  double dram_joules_per_byte = 1.057e-10;    // 2e-11 to 2e-10
  /// Energy goes as the process's feature size to this power.
  double process_exponent = 0.8246;  // 0.2 to 1.5
  /// Under the power limit, the clock goes as the power to this exponent, because the voltage falls too.
  double throttle_exponent = 0.8205;  // 0.3 to 1
  /// How far a GeForce runs above its stated boost clock.
  double geforce_boost = 1.15;  // 1 to 1.15

  /// The share of issue slots that a GEMM's main loop fills with arithmetic.
  double tensor_share = 0.8887;  // 0.7 to 1
  double fp32_share = 0.8212;    // 0.7 to 1
  /// The same for fp32 where an SM has 128 lanes, so that every load takes the slot of a multiply.
  double wide_fp32_share = 0.7214;  // 0.5 to 1
  /// Filling a tile's pipeline and writing its result.
  double tile_clocks = 1232;  // 100 to 10000
  /// The share of a part-filled last wave's idle time that is really lost.
  double wave_loss = 0.9997;  // 0.2 to 1
  /// The side of the patch of the result that one SM adds to a wave, whose tiles share operands in L2.
  double patch_side = 100.9;     // 10 to 300
  double early_patch_side = 35;  // 3 to 300
  /// Instructions to unpack and scale one weight.
  double dequantise_instructions = 2.423;  // 0.5 to 6

  /// Attention's kernels: the cache's append, the attention itself and the merging of its splits.
  double attention_floor_seconds = 1.011e-05;  // 3e-6 to 1.5e-5
  double attention_tensor_share = 0.7888;      // 0.4 to 1
  /// An SM's time for one score's exponential, maximum and sum.
  double softmax_clocks = 0.0441;  // 0.01 to 0.3
  /// Loading a tile of queries and writing its result.
  double attention_tile_clocks = 6117;  // 500 to 20000
  double decode_tile_clocks = 4102;     // 300 to 20000
  /// The rows that a decode tile computes, however few queries share its keys.
  double decode_tile_rows = 64;  // 8 to 64
  /// The keys below which a sequence is not split between SMs.
  double split_keys = 415.5;            // 64 to 4096
  double prefill_split_keys = 1.3e+04;  // 64 to 40960

  /// An SM's time for one value, where it is not waiting for DRAM.
  double value_clocks = 0.1961;          // 0.02 to 1
  double reduced_value_clocks = 0.6223;  // 0.05 to 2
  /// The barriers of one row's reduction.
  double reduction_clocks = 19.38;  // 10 to 3000
  /// The extra traffic of a reduction whose rows have left L2 before they are read again.
  double reread_share = 0.4204;  // 0.1 to 1
};

}  // namespace spillcast
