#pragma once

#include <optional>
#include <string>

#include "sim/model/model_choice.hpp"

namespace spillcast {

/// The folder or file that Hugging Face's cache has for "publisher/name", or for "publisher/name:Q4_K_M"
/// where the repository has GGUF files of several types. Nothing is downloaded.
std::optional<std::string> find_in_hub_cache(const TypedName& name);

}  // namespace spillcast
