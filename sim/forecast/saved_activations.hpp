#pragma once

#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// What one backward pass reads of its forward pass, by how it gets there.
struct SavedActivations {
  Bytes kept = 0;
  Bytes offloaded = 0;
  Bytes recomputed = 0;
};

SavedActivations saved_activations_of(const Schedule& training);

}  // namespace spillcast
