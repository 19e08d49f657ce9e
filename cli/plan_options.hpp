#pragma once

#include "api/plan.hpp"
#include "cli/command.hpp"

namespace spillcast {

/// `own`, and then --goal, --margin and --keep.
std::vector<Option> with_search_options(std::vector<Option> own);
/// `own`, and then --best and those.
std::vector<Option> with_best_options(std::vector<Option> own);

/// A `plan` key that is set on the command line is kept, like those of --keep.
PlanOptions plan_options_of(const Arguments& arguments);

/// Empty without --best. Throws bad input for an option of the search that would have no effect.
std::optional<PlanOptions> best_options_of(const Arguments& arguments);

}  // namespace spillcast
