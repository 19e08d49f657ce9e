#pragma once

#include "sim/policies/engines/llama_cpp/buffers.hpp"
#include "sim/policies/placement.hpp"

namespace spillcast::llama_cpp {

/// Indexed by tensor: its memory, and for RAM whether it is mapped, pageable or pinned.
std::vector<Home> homes_of(Session& session, const Devices& devices, const BuffersByDevice& buffers);

}  // namespace spillcast::llama_cpp
