#pragma once

#include <functional>
#include <string>

namespace spillcast::python {

/// Says whether the caller still wants the answer.
using Wanted = std::function<bool()>;

/// Runs `work` on a thread of its own, without the interpreter's lock, and raises at once on Ctrl-C. Work
/// that is slow to notice is left to end by itself, so it must own all that it uses.
std::string run_interruptibly(std::function<std::string(const Wanted&)> work);

}  // namespace spillcast::python
