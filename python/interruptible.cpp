#include "python/interruptible.hpp"

#include <pybind11/pybind11.h>

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

namespace spillcast::python {
namespace {

bool ends_within(const std::future<std::string>& answer, std::chrono::milliseconds time) {
  const pybind11::gil_scoped_release unlocked;
  return answer.wait_for(time) == std::future_status::ready;
}

}  // namespace

std::string run_interruptibly(std::function<std::string(const Wanted&)> work) {
  using std::chrono::milliseconds;
  const auto wanted = std::make_shared<std::atomic<bool>>(true);
  std::packaged_task<std::string()> task(
      [work = std::move(work), wanted] { return work([&] { return wanted->load(); }); });
  std::future<std::string> answer = task.get_future();
  std::thread(std::move(task)).detach();
  while (!ends_within(answer, milliseconds(20))) {
    if (PyErr_CheckSignals() == 0) continue;
    *wanted = false;
    const pybind11::error_already_set interrupt;
    ends_within(answer, milliseconds(500));
    throw pybind11::error_already_set(interrupt);
  }
  return answer.get();
}

}  // namespace spillcast::python
