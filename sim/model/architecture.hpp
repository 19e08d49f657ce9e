#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/model/graph.hpp"

namespace spillcast {

// The limits of a model's dimensions. With them, no product of dimensions can overflow.
inline constexpr std::int64_t max_blocks = 1024;
inline constexpr std::int64_t max_heads = 4096;
inline constexpr std::int64_t max_head_columns = 4096;
inline constexpr std::int64_t max_experts = 4096;
inline constexpr std::int64_t max_width = std::int64_t{1} << 22;
inline constexpr std::int64_t max_positions = std::int64_t{1} << 30;
inline constexpr std::int64_t max_parameters = 100'000'000'000'000;

/// Attention that caches one compressed row in place of the keys and values of all heads.
struct LatentSpec {
  /// Zero where queries are projected directly.
  std::int64_t query_rank = 0;
  /// Zero for ordinary attention.
  std::int64_t kv_rank = 0;
};

struct AttentionSpec {
  std::int32_t heads = 0;
  std::int32_t kv_heads = 0;
  std::int32_t head_columns = 0;
  std::int32_t value_columns = 0;
  std::int32_t rotary_columns = 0;
  float scale = 1;
  /// One matrix gives q, k and v.
  bool fused = false;
  bool input_bias = false;
  bool output_bias = false;
  bool head_norms = false;
  bool sinks = false;
  LatentSpec latent;
};

enum class Gate : std::uint8_t { none, separate, fused };

struct FeedForwardSpec {
  std::int64_t width = 0;
  Gate gate = Gate::separate;
  Activation activation = Activation::silu;
  bool bias = false;
};

struct ExpertsSpec {
  std::int32_t count = 0;
  std::int32_t used = 0;
  std::int64_t width = 0;
  /// Of all shared experts together.
  std::int64_t shared_width = 0;
  bool normalize_shares = false;
  /// In the router and in each expert.
  bool bias = false;
  /// A bias that bears on which experts are chosen, but not on their shares.
  bool selection_bias = false;
};

/// Where a block's norms stand.
enum class BlockLayout : std::uint8_t {
  sequential,         // one before attention, one before the feed-forward part
  sandwich,           // also one after each
  parallel,           // both parts read the block's input, each through its own norm
  parallel_one_norm,  // the same, through one norm
};

/// What differs between the blocks of one model.
struct BlockSpec {
  std::int32_t window = 0;
  bool routed = false;
  bool rotary = true;
};

/// Pairs llama.cpp's name for a module with Hugging Face's: {"attn_q", "self_attn.q_proj"}.
using ModuleNames = std::vector<std::pair<std::string_view, std::string_view>>;

struct StoredNames {
  /// Stands before a block's number.
  std::string_view block_prefix;
  /// An earlier pair overrides a later one.
  ModuleNames modules;
};

/// The exceptions that llama-quantize makes for some families.
struct MixExceptions {
  /// The head gets 8 bits, and fewer of the blocks' matrices get more than the mix's main type.
  bool lean = false;
  /// With 80 blocks it counts as a 70B model, whose `attn_v` gets more bits.
  bool has_70b = false;
};

/// A decoder-only transformer, described over the blocks that all families share.
struct Architecture {
  std::string family;
  std::int64_t vocabulary = 0;
  std::int64_t hidden = 0;
  std::int64_t context = 0;
  std::vector<BlockSpec> blocks;

  float embedding_scale = 1;
  bool embedding_norm = false;
  bool learned_positions = false;
  std::int32_t position_offset = 0;
  std::vector<float> rotary_frequencies;

  BlockLayout layout = BlockLayout::sequential;
  /// A layer norm has a bias, and an RMS norm has none.
  OperationKind norm = OperationKind::rms_norm;
  float epsilon = 1e-5F;
  /// llama.cpp's name for a block's second norm.
  std::string_view second_norm = "ffn_norm";
  /// The blocks' matrices are stored [inputs, outputs].
  bool transposed = false;
  AttentionSpec attention;
  FeedForwardSpec feed_forward;
  ExpertsSpec experts;

  bool tied = false;
  bool head_bias = false;

  StoredNames stored;
  MixExceptions mixes;
  std::string not_executable;
};

}  // namespace spillcast
