#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "executor/status.hpp"
#include "executor/task.hpp"

namespace spillcast {

/// Ordered streams of orders, each run by a thread of its own. The first failure stops them all.
class HostStreams {
 public:
  /// Runs one order, on its stream's thread.
  using Runner = std::function<void(const Order&)>;

  HostStreams(std::size_t streams, Runner runner, Status& status);
  ~HostStreams();

  // As in `Device`.
  void submit(Order order);
  void drain();

 private:
  struct Queue {
    std::deque<Order> orders;
    std::int64_t finished = 0;
    bool running = false;
    /// What its thread sleeps until, if it has an order that cannot start.
    const Ticket* blocked_on = nullptr;
    std::condition_variable changed;
  };

  void serve(Queue& queue);
  bool can_start(Queue& queue);
  void finish(Queue& queue);
  void fail(std::exception_ptr error);

  Runner runner_;
  Status& status_;
  std::mutex mutex_;
  std::deque<Queue> queues_;
  /// Wakes the submitting thread.
  std::condition_variable room_;
  std::exception_ptr error_;
  std::vector<std::jthread> threads_;
};

}  // namespace spillcast
