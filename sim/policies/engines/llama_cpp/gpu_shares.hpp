#pragma once

#include "sim/policies/engines/llama_cpp/session.hpp"

namespace spillcast::llama_cpp {

// Values for -ts: how many layers each GPU takes. The engine's own split goes by free memory alone, and
// so goes wrong where some layers have left their experts in RAM.

/// Each GPU is left about the same room.
std::vector<std::int64_t> even_shares(Session& session);

/// Every GPU is filled to `margin` but the slowest, which takes the rest.
std::vector<std::int64_t> fastest_first_shares(Session& session, Bytes margin);

/// Its index in `session.gpus`.
std::size_t fastest_gpu(const Session& session);

}  // namespace spillcast::llama_cpp
