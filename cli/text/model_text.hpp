#pragma once

#include <string>
#include <vector>

#include "api/model.hpp"
#include "cli/text/terminal.hpp"

namespace spillcast {

/// The report of `spillcast model`. The warnings are left for standard error.
std::string model_text(const ModelDescription& model, const Terminal& terminal);

/// A row for each.
std::string models_text(const std::vector<ModelDescription>& models, const Terminal& terminal);

}  // namespace spillcast
