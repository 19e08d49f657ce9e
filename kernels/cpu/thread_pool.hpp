#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace spillcast::kernels::cpu {

/// Threads claim tasks one by one, and the caller waits for tasks rather than for threads. So a worker whose
/// core is busy with a disk read holds nobody up unless it is in the middle of a task.
class ThreadPool {
 public:
  /// The caller of `for_each` counts as thread 0.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  /// Calls `body(task, thread)` for each task in 0..count, skipping those not begun when `cancel` is called.
  template <class Body>
  void for_each(std::int64_t count, const Body& body) {
    run({count, &body, [](const void* closure, std::int64_t task, int thread) {
           (*static_cast<const Body*>(closure))(task, thread);
         }});
  }

  int threads() const { return static_cast<int>(workers_.size()) + 1; }
  void cancel() { cancelled_ = true; }
  bool cancelled() const { return cancelled_; }

 private:
  struct Job {
    std::int64_t count = 0;
    const void* closure = nullptr;
    void (*call)(const void* closure, std::int64_t task, int thread) = nullptr;
  };

  /// Waiters spin briefly and then sleep. Waking costs a system call only if somebody sleeps.
  class Signal {
   public:
    template <class Condition>
    void wait_until(Condition condition);
    void wake();

   private:
    std::atomic<int> sleepers_ = 0;
    std::mutex mutex_;
    std::condition_variable changed_;
  };

  void run(const Job& job);
  void take_tasks(int thread);
  void serve(int thread);
  void stop();

  std::vector<std::thread> workers_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> stopping_ = false;
  Signal posted_;
  Signal finished_;
  /// Read only while holding a claimed task, during which it cannot change.
  alignas(64) Job job_;
  std::atomic<std::int64_t> unclaimed_ = 0;
  std::atomic<std::int64_t> unfinished_ = 0;
};

}  // namespace spillcast::kernels::cpu
