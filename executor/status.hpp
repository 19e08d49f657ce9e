#pragma once

#include <atomic>
#include <cstdint>
#include <stop_token>

#include "base/error.hpp"

namespace spillcast {

/// How far some long work has come. The work updates it; another thread watches it and may stop it.
struct Status {
  std::atomic<const char*> stage = "";
  std::atomic<std::int64_t> done = 0;
  std::atomic<std::int64_t> total = 1;
  /// Of the last step of training, where `done` counts steps.
  std::atomic<double> loss = -1;
  std::stop_source stop;

  void begin(const char* name, std::int64_t amount) {
    done = 0;
    loss = -1;
    total = amount;
    stage = name;
  }

  void throw_if_stopped() const {
    if (stop.stop_requested()) throw Error(ErrorKind::cancelled, "", "stopped", "");
  }
};

}  // namespace spillcast
