#pragma once

#include "sim/events/step_work.hpp"

namespace spillcast {

/// A send or a collective, as one rank sees it. `bytes` is the size of the whole tensor.
Work exchange_work(const Schedule& schedule, const Machine& machine, const Phase& phase, const Step& step,
                   double bytes);

}  // namespace spillcast
