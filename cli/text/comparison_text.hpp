#pragma once

#include <string>

#include "cli/text/terminal.hpp"
#include "traces/comparison.hpp"

namespace spillcast {

/// Whole lines: the verdict, the two traces side by side, the causes and the notes.
std::string comparison_text(const Comparison& comparison, const Terminal& terminal);

/// Only the ranked causes, under their heading. Empty if there are none.
std::string causes_text(const Comparison& comparison, const Terminal& terminal);

}  // namespace spillcast
