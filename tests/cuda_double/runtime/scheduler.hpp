#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <random>
#include <vector>

namespace spillcast::cuda_double {

struct Stream;

/// The moment when a stream has finished its first `count` pieces of work. With no stream, it has passed.
struct Point {
  std::shared_ptr<Stream> stream;
  std::uint64_t count = 0;

  bool passed() const;
};

struct Work {
  std::function<void()> run;
  std::vector<Point> after;
  /// The program's own function: it runs on another thread, without the lock, and may block.
  bool on_host = false;
};

struct Stream {
  std::uint32_t number = 0;
  std::deque<Work> queue;
  std::uint64_t finished = 0;
  bool held_by_host = false;
};

Point end_of(const std::shared_ptr<Stream>& stream);

/// Runs queued work as late as it can, in a seeded order that only stream order and waits constrain. Work
/// runs on the thread that waits for it. Callers hold the mutex, which is released while they wait.
class Scheduler {
 public:
  explicit Scheduler(std::mutex& mutex) : mutex_(mutex) {}

  /// Drops all work.
  void reset(std::uint32_t seed);
  /// From now on work finishes without running, as after a fault.
  void abandon() { abandoned_ = true; }

  Point add(const std::shared_ptr<Stream>& stream, Work work);
  void run_until(const Point& point);
  void run_all();
  /// Runs one piece of work if any can run.
  bool step();

  std::uint32_t random() { return static_cast<std::uint32_t>(random_()); }
  static bool in_host_function();

 private:
  void finish(Stream& stream);
  void hand_to_host(const std::shared_ptr<Stream>& stream);
  [[noreturn]] void serve_host_functions();
  [[noreturn]] void advance_when_idle();

  std::mutex& mutex_;
  std::condition_variable_any changed_;
  std::condition_variable_any host_work_came_;
  std::mt19937 random_;
  std::uint32_t seed_ = 0;
  bool abandoned_ = false;
  /// The streams that have work, in the order in which they are favoured.
  std::vector<std::shared_ptr<Stream>> busy_;

  bool threads_started_ = false;
  std::shared_ptr<Stream> with_host_;
  std::int64_t host_functions_queued_ = 0;
  std::uint64_t changes_ = 0;
};

}  // namespace spillcast::cuda_double
