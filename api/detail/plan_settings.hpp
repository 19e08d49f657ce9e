#pragma once

#include "api/question.hpp"
#include "sim/scenario/scenario.hpp"

namespace spillcast {

/// With no file, and every default stated.
Question whole_question(const Scenario& scenario);

/// The reverse. Reading alone would give an image model a count of tokens.
Scenario whole_scenario(const Question& whole);

}  // namespace spillcast
