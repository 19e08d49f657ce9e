#pragma once

// The installed API, which later releases keep. See docs/cpp.md.

#include "api/calibrate.hpp"
#include "api/compare.hpp"
#include "api/model.hpp"
#include "api/plan.hpp"
#include "api/predict.hpp"
#include "api/profile.hpp"
#include "api/replay.hpp"
#include "api/run.hpp"
#include "api/stream.hpp"
#include "api/sweep.hpp"
#include "base/error.hpp"
