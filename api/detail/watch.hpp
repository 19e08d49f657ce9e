#pragma once

#include "api/progress.hpp"
#include "executor/status.hpp"

namespace spillcast {

/// Runs `work` on another thread and reports its status from this one. Throws what `work` throws.
void watch(const std::function<void(Status&)>& work, const Progress& progress);

}  // namespace spillcast
