#pragma once

#include "sim/model/model.hpp"
#include "sim/scenario/scenario.hpp"

namespace spillcast {

/// A scenario's defaults are for a language model. For one that takes samples, this makes the job a forward
/// pass unless it trains, and leaves it no tokens. Throws bad input for what only a language model can do.
void suit_job_to_model(Scenario& scenario, const Model& model);

}  // namespace spillcast
