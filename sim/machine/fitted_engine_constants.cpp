// Written by scripts/fit_engines.py. A constant that is not listed keeps its prior.

#include "sim/machine/engine_constants.hpp"

namespace spillcast {

EngineConstants fitted_engine_constants() {
  EngineConstants fitted;
  fitted.ggml_kernel_clocks = 3076;
  fitted.ggml_sm_bytes_per_clock = 7.626;
  fitted.ggml_row_clocks = 72.73;
  fitted.ggml_gpu_codebook_factor = 1.419;
  fitted.ggml_tile_operations_per_clock = 861.8;
  fitted.ggml_dp4a_share = 0.4122;
  fitted.ggml_attention_operations_per_clock = 411.3;
  fitted.ggml_key_clocks = 0.1244;
  fitted.ggml_cache_read_share = 0.8504;
  fitted.ggml_launch_clocks = 8925;
  fitted.ggml_build_clocks = 3776;
  fitted.ggml_split_s = 3.117e-05;
  fitted.ggml_windows_driver_factor = 1.823;
  fitted.ggml_ram_share = 0.7505;
  fitted.ggml_core_read_factor = 0.9926;
  fitted.ggml_barrier_s = 5.982e-07;
  fitted.ggml_dot_products_per_clock = 8.205;
  fitted.ggml_cpu_codebook_factor = 2.59;
  fitted.ggml_tile_products_per_clock = 10;
  fitted.ggml_amx_products_per_clock = 11.37;
  fitted.ik_tile_products_per_clock = 16.19;
  fitted.ggml_avx512_gain = 1.445;
  fitted.routing_evenness = 1.584;
  fitted.gpt_oss_routing_evenness = 0.1915;
  fitted.python_operator_s = 1.404e-05;
  fitted.next_token_s = 0.0011;
  fitted.module_hook_s = 0.0001001;
  fitted.reallocate_s = 0.0003;
  fitted.gpu_idle_watts = 30;
  fitted.mapped_weight_share = 0.8589;
  fitted.swap_in_s = 0.0004047;
  fitted.strided_kernel_share = 0.6099;
  fitted.cpu_operator_share = 0.5146;
  fitted.parallel_copy_gain = 1.796;
  fitted.partition_s = 0.0005043;
  fitted.attention_gradient_factor = 2.47;
  fitted.training_product_share = 0.9453;
  fitted.training_pass_share = 0.843;
  fitted.training_convolution_share = 1.317;
  fitted.batch_norm_share = 0.6413;
  fitted.cpu_update_share = 0.3683;
  return fitted;
}

}  // namespace spillcast
