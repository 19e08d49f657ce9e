#pragma once

#include "profiler/replay/subject.hpp"
#include "traces/what_if.hpp"

namespace spillcast::replay {

/// `replayed`, if given, receives the trace at its new times.
Replay replay_with(const Subject& subject, const WhatIf& what_if, Trace* replayed);

/// What a reader of any result should know of the trace and its dependencies.
std::vector<std::string> notes_on(const Subject& subject);

}  // namespace spillcast::replay
