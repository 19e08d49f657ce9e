#include "cli/interrupt.hpp"

#include <atomic>
#include <csignal>

namespace spillcast {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

Progress interruptible_progress(ProgressBar& bar) {
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int /*number*/) { interrupted = true; });
  return [&bar](double done, std::string_view stage) {
    bar.show(done, stage);
    return !interrupted;
  };
}

}  // namespace spillcast
