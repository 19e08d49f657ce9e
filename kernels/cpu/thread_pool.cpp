#include "kernels/cpu/thread_pool.hpp"

#include <hwy/cache_control.h>

#include <chrono>
#include <system_error>

#include "base/error.hpp"

namespace spillcast::kernels::cpu {
namespace {

/// Spans the small single-threaded kernels between two products of a decode step, yet gives up the core
/// early in a wait for the disk.
constexpr std::chrono::microseconds spin_time{100};

}  // namespace

template <class Condition>
void ThreadPool::Signal::wait_until(Condition condition) {
  if (condition()) return;
  const auto deadline = std::chrono::steady_clock::now() + spin_time;
  while (std::chrono::steady_clock::now() < deadline) {
    hwy::Pause();
    if (condition()) return;
  }
  std::unique_lock lock(mutex_);
  ++sleepers_;
  changed_.wait(lock, condition);
  --sleepers_;
}

void ThreadPool::Signal::wake() {
  if (sleepers_ == 0) return;
  // A sleeper that has tested its condition holds the mutex until it really sleeps.
  mutex_.lock();
  mutex_.unlock();
  changed_.notify_all();
}

ThreadPool::ThreadPool(int threads) {
  try {
    for (int thread = 1; thread < threads; ++thread) workers_.emplace_back([this, thread] { serve(thread); });
  } catch (const std::system_error& error) {
    stop();
    throw failure("", std::string("cannot start a compute thread: ") + error.what(), "Use fewer threads.");
  }
}

ThreadPool::~ThreadPool() {
  stop();
}

void ThreadPool::stop() {
  stopping_ = true;
  posted_.wake();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::run(const Job& job) {
  if (job.count <= 1 || workers_.empty()) {
    for (std::int64_t task = 0; task < job.count && !cancelled_; ++task) job.call(job.closure, task, 0);
    return;
  }
  job_ = job;
  unfinished_ = job.count;
  unclaimed_ = job.count;
  posted_.wake();
  take_tasks(0);
  finished_.wait_until([this] { return unfinished_ == 0; });
}

void ThreadPool::take_tasks(int thread) {
  for (std::int64_t left = unclaimed_; left > 0; left = unclaimed_) {
    if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
    if (!cancelled_) job_.call(job_.closure, job_.count - left, thread);
    if (--unfinished_ == 0) finished_.wake();
  }
}

void ThreadPool::serve(int thread) {
  while (!stopping_) {
    posted_.wait_until([this] { return unclaimed_ > 0 || stopping_; });
    take_tasks(thread);
  }
}

}  // namespace spillcast::kernels::cpu
