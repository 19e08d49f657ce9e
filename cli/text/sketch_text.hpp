#pragma once

#include <string>

#include "api/prediction.hpp"
#include "cli/text/terminal.hpp"

namespace spillcast {

/// A row for each lane over a time axis. Layers alternate in shade and carry their number where it fits.
std::string sketch_text(const StepSketch& sketch, const Terminal& terminal);

}  // namespace spillcast
