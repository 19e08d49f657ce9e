#pragma once

#include "sim/policies/engines/pytorch.hpp"

namespace spillcast::pytorch {

/// ZeRO-Inference, as its JSON and the flags of the example `run_model.py` set it up. Sizes count values.
struct ZeroSettings {
  /// `gpu` where nothing is offloaded.
  Tier offload = Tier::gpu;
  /// Below stage 3, weights are left alone.
  bool partitions = false;
  bool pin_memory = false;
  std::int64_t prefetch_bucket = 50'000'000;
  std::int64_t most_live = 1'000'000'000;
  std::int64_t reuse_distance = 1'000'000'000;
  std::int64_t tensor_persistence = 100'000;
  std::int64_t model_persistence = max_bytes;

  std::int64_t buffer_count = 5;
  /// Empty is left at its default.
  std::optional<std::int64_t> buffer_size;
  std::int64_t most_in_ram = 1'000'000'000;
  /// Block size, times queue depth, times threads.
  Bytes bytes_in_flight = 8 * mib;
  bool direct_to_gpu = false;

  bool cache_in_ram = false;
  bool pin_cache = false;
  std::int32_t ranks = 1;
  std::vector<std::string> warnings;
};

/// Says where each weight lives, in the model's order. Small tensors stay on the GPU. With a disk, the first
/// of the others stay in RAM.
class WeightTiers {
 public:
  explicit WeightTiers(const ZeroSettings& settings) : settings_(settings) {}
  Tier next(std::int64_t values);

 private:
  const ZeroSettings& settings_;
  std::int64_t persistent_ = 0;
  std::int64_t in_ram_ = 0;
};

/// Returns the bytes of the buffers that the disk is read into, each of which must hold a rank's part of any
/// tensor.
Bytes size_swap_buffers(const Tensor& largest, const ZeroSettings& settings, EngineRun& run);

/// What "auto" sizes follow. For an image model, the most channels.
std::int64_t hidden_size(const Graph& graph);
/// "auto" is left for transformers to fill in.
bool is_auto(const Field& field);
bool is_on(const Field& table, std::string_view key, bool otherwise = false);
/// DeepSpeed's files say "no limit" with numbers up to 2^63.
void read_count(const Field& table, std::string_view key, std::int64_t& count, std::int64_t if_auto);
/// Of a table's `device`.
Tier offload_tier(const Field& table);
/// An empty one where it is absent.
Value table_in(const Value& parent, std::string_view key);
/// `aio` with enough requests at once to keep a fast array busy, unless the user has tuned them.
Value with_deep_queue(Value aio);

ArgParse deepspeed_args(const EngineSpec& engine);
/// `engine.config`, or the file that the flags name, or an empty object.
EngineConfig deepspeed_config(const EngineSpec& engine);
ZeroSettings zero_settings(const EngineRequest& request);
void prepare_deepspeed(Scenario& scenario);
std::vector<std::vector<Change>> deepspeed_changes(const EngineRequest& request);
extern const EnginePlanning deepspeed_planning;

}  // namespace spillcast::pytorch
