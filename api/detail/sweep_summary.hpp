#pragma once

#include "api/sweep.hpp"

namespace spillcast {

/// Fills in what follows from the points: the subject, the speed's key if it is empty, the speeds per price,
/// the ranks and the warnings.
void summarise(Sweep& sweep);

}  // namespace spillcast
