#include "tests/cuda_double/runtime/scheduler.hpp"

#include <algorithm>
#include <thread>
#include <utility>

namespace spillcast::cuda_double {
namespace {

using namespace std::chrono_literals;

/// A host function that takes longer is assumed to be waiting for something, and other streams go on.
constexpr auto host_patience = 10ms;
/// A program that is quiet for this long may be waiting for a host function.
constexpr auto idle_time = 1ms;

thread_local bool is_host_function_thread = false;

}  // namespace

bool Point::passed() const {
  return !stream || stream->finished >= count;
}

Point end_of(const std::shared_ptr<Stream>& stream) {
  return {stream, stream->finished + stream->queue.size()};
}

bool Scheduler::in_host_function() {
  return is_host_function_thread;
}

void Scheduler::reset(std::uint32_t seed) {
  abandon();
  run_all();
  abandoned_ = false;
  seed_ = seed;
  random_.seed(seed);
}

Point Scheduler::add(const std::shared_ptr<Stream>& stream, Work work) {
  ++changes_;
  if (work.on_host) {
    if (!std::exchange(threads_started_, true)) {
      std::thread([this] { serve_host_functions(); }).detach();
      std::thread([this] { advance_when_idle(); }).detach();
    }
    ++host_functions_queued_;
    host_work_came_.notify_all();
  }
  if (stream->queue.empty()) busy_.insert(busy_.begin() + random() % (busy_.size() + 1), stream);
  stream->queue.push_back(std::move(work));
  Point point = end_of(stream);
  changed_.notify_all();
  // Some seeds are eager, to catch a host that fills a buffer after queuing its use.
  while (seed_ % 5 == 4 && random() % 4 != 0 && step()) {
  }
  return point;
}

void Scheduler::run_until(const Point& point) {
  while (!point.passed()) {
    if (!step()) changed_.wait(mutex_);
  }
}

void Scheduler::run_all() {
  std::vector<Point> ends(busy_.size());
  std::transform(busy_.begin(), busy_.end(), ends.begin(), end_of);
  for (const Point& end : ends) run_until(end);
}

bool Scheduler::step() {
  // Most seeds let one stream run far ahead, which is what exposes a missing wait. Others mix the streams.
  if (seed_ % 3 == 2 && random() % 4 == 0) std::shuffle(busy_.begin(), busy_.end(), random_);
  const auto next = std::find_if(busy_.begin(), busy_.end(), [this](const auto& stream) {
    const Work& work = stream->queue.front();
    return !stream->held_by_host && !(work.on_host && with_host_) &&
           std::all_of(work.after.begin(), work.after.end(), std::mem_fn(&Point::passed));
  });
  if (next == busy_.end()) return false;
  const std::shared_ptr<Stream> stream = *next;
  const Work& work = stream->queue.front();
  if (work.on_host && !abandoned_) {
    hand_to_host(stream);
  } else {
    if (work.run && !abandoned_) work.run();
    finish(*stream);
  }
  return true;
}

void Scheduler::finish(Stream& stream) {
  if (stream.queue.front().on_host) --host_functions_queued_;
  stream.queue.pop_front();
  ++stream.finished;
  ++changes_;
  std::erase_if(busy_, [](const auto& busy) { return busy->queue.empty(); });
  changed_.notify_all();
}

void Scheduler::hand_to_host(const std::shared_ptr<Stream>& stream) {
  stream->held_by_host = true;
  with_host_ = stream;
  host_work_came_.notify_all();
  const Point done{stream, stream->finished + 1};
  changed_.wait_for(mutex_, host_patience, [&] { return done.passed(); });
}

/// One thread serves all streams, as CUDA is free to do.
void Scheduler::serve_host_functions() {
  is_host_function_thread = true;
  std::unique_lock lock(mutex_);
  for (;;) {
    host_work_came_.wait(lock, [this] { return with_host_ != nullptr; });
    const std::function<void()> function = with_host_->queue.front().run;
    lock.unlock();
    function();
    lock.lock();
    const std::shared_ptr<Stream> stream = std::exchange(with_host_, nullptr);
    stream->held_by_host = false;
    finish(*stream);
  }
}

/// A program may wait for a host function by its own means, without calling CUDA.
void Scheduler::advance_when_idle() {
  std::unique_lock lock(mutex_);
  for (;;) {
    host_work_came_.wait(lock, [this] { return host_functions_queued_ > 0; });
    const std::uint64_t changes = changes_;
    lock.unlock();
    std::this_thread::sleep_for(idle_time);
    lock.lock();
    if (changes != changes_) continue;
    while (host_functions_queued_ > 0 && step()) {
    }
  }
}

}  // namespace spillcast::cuda_double
