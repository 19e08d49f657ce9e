#pragma once

#include "sim/policies/engines/llama_cpp/session.hpp"

namespace spillcast::llama_cpp {

/// The model's graph, changed where the engine builds it otherwise.
Graph engine_graph(const Session& session, const Model& model);

}  // namespace spillcast::llama_cpp
