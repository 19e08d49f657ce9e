#pragma once

#include "sim/policies/engines/llama_cpp/buffers.hpp"

namespace spillcast::llama_cpp {

/// Places the model as the flags say. Where they leave it to --fit, that shrinks a default context and then
/// keeps in RAM what the GPUs have no room for: routed experts first, then whole layers.
Devices place_model(Session& session);

bool fits_gpus(const Session& session, const Devices& devices);

/// The longest context, up to `limit`, with which this placement would fit.
std::int64_t longest_context(Session& session, const Devices& devices, std::int64_t limit);

}  // namespace spillcast::llama_cpp
