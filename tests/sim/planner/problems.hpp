#pragma once

#include <functional>

#include "sim/model/model_shelf.hpp"
#include "sim/planner/planner.hpp"

namespace spillcast::planner {

/// From settings parted by spaces: "model.name=gpt2 job.batch=2".
Situation problem_from(std::string_view settings, ModelShelf& models);

/// Settings for a job of a few layers, on a machine whose fast memory holds a seeded part of it.
std::string seeded_problem(std::uint32_t seed, ModelShelf& models);

bool uses_wide_grid();

/// Calls `visit` with every combination of the plan's keys on a grid that owes nothing to the planner's
/// space. SPILLCAST_WIDE_GRID=1 makes the grid some twenty times larger.
void for_each_plan(const Situation& situation, const std::function<void(const Situation&)>& visit);

}  // namespace spillcast::planner
