#pragma once

#include "api/sweep.hpp"

namespace spillcast {

/// A point's figure, or 0 where it has none.
double value_at(const SweepPoint& point, const std::string& key);

/// Its values that are not the machine's. Points with the same are rivals.
std::vector<std::string> job_at(const Sweep& sweep, const SweepPoint& point);

/// Fills in what follows from the points: the subject, the speed's key if it is empty, the speeds per price,
/// the ranks and the warnings.
void summarise(Sweep& sweep);

}  // namespace spillcast
