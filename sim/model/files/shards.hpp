#pragma once

#include <string>
#include <vector>

#include "sim/model/checkpoint.hpp"

namespace spillcast {

inline constexpr std::int64_t max_stored_tensors = 1'000'000;
inline constexpr std::int64_t max_shards = 10'000;

/// Adds one file and its tensors.
void append_file(Checkpoint& checkpoint, const std::string& path, std::vector<StoredTensor> tensors);

/// All the files that `path` is one of, if it is named like "model-00002-of-00003.gguf"; otherwise `path`.
std::vector<std::string> shards_of(const std::string& path);
/// The part of such a name before its numbers, or of any other before its extension.
std::string without_shard_number(const std::string& path);
/// Throws bad input that names the first one missing.
void require_shards(const std::vector<std::string>& paths);

}  // namespace spillcast
