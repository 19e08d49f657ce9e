#pragma once

#include "sim/policies/engines/llama_cpp/buffers.hpp"
#include "sim/scenario/job.hpp"

namespace spillcast::llama_cpp {

/// The engine's buffers and its passes through the job.
Schedule write_schedule(Session& session, const Devices& devices, const Job& job);

}  // namespace spillcast::llama_cpp
