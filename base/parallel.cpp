#include "base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>
#include <thread>
#include <vector>

namespace spillcast {
namespace {

/// Loops lie within loops, so all draw on one count: an inner loop gets the cores that the outer leaves idle.
std::atomic<int>& idle_cores() {
  static std::atomic<int> cores = static_cast<int>(std::thread::hardware_concurrency()) - 1;
  return cores;
}

bool take_core() {
  int idle = idle_cores();
  while (idle > 0 && !idle_cores().compare_exchange_weak(idle, idle - 1)) {
  }
  return idle > 0;
}

}  // namespace

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto take_turns = [&](const auto& before_each) {
    try {
      for (std::size_t index = next++; index < count; index = next++) {
        before_each();
        work(index);
      }
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
    ++idle_cores();
  };
  std::vector<std::future<void>> others;
  take_turns([&] {
    // Where no thread can be started, a deferred task finds the work already done.
    for (std::size_t waiting = next; waiting < count && take_core(); ++waiting)
      others.push_back(std::async([&] { take_turns([] {}); }));
  });
  for (std::future<void>& other : others) other.get();
  --idle_cores();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace spillcast
