#include "api/detail/watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>

namespace spillcast {
namespace {

std::string stage_of(const Status& status) {
  const double loss = status.loss;
  if (loss < 0) return status.stage.load();
  return fmt::format("{}: step {} of {}, loss {:.4g}", status.stage.load(), status.done.load(),
                     status.total.load(), loss);
}

}  // namespace

void watch(const std::function<void(Status&)>& work, const Progress& progress) {
  Status status;
  if (!progress) return work(status);
  std::future<void> finished = std::async(std::launch::async, [&] { work(status); });
  try {
    do {
      const double done =
          static_cast<double>(status.done) / static_cast<double>(std::max<std::int64_t>(status.total, 1));
      if (!progress(std::min(done, 1.0), stage_of(status))) status.stop.request_stop();
    } while (finished.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready);
  } catch (...) {
    status.stop.request_stop();  // or leaving would wait for all of the work
    throw;
  }
  finished.get();
}

}  // namespace spillcast
