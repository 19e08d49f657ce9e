#include "executor/cpu/host_streams.hpp"

#include <algorithm>

namespace spillcast {
namespace {

/// The submitter sleeps at this length until half is gone, so it seldom takes a core from the kernels.
constexpr std::size_t longest_queue = 2048;

}  // namespace

HostStreams::HostStreams(std::size_t streams, Runner runner, Status& status)
    : runner_(std::move(runner)), status_(status), queues_(streams) {
  try {
    for (Queue& queue : queues_) threads_.emplace_back([this, &queue] { serve(queue); });
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    fail(std::current_exception());
    throw;
  }
}

HostStreams::~HostStreams() {
  const std::scoped_lock lock(mutex_);
  fail(std::make_exception_ptr(Error(ErrorKind::cancelled, "", "closed", "")));
}

void HostStreams::fail(std::exception_ptr error) {
  if (!error_) error_ = std::move(error);
  for (Queue& queue : queues_) queue.changed.notify_one();
  room_.notify_one();
}

void HostStreams::submit(Order order) {
  std::unique_lock lock(mutex_);
  Queue& queue = queues_[order.stream];
  if (queue.orders.size() >= longest_queue) {
    room_.wait(lock, [&] { return error_ || queue.orders.size() <= longest_queue / 2; });
  }
  if (error_) {
    lock.unlock();
    return drain();
  }
  queue.orders.push_back(std::move(order));
  if (queue.orders.size() == 1) queue.changed.notify_one();
}

void HostStreams::drain() {
  std::unique_lock lock(mutex_);
  room_.wait(lock, [&] {
    return std::ranges::all_of(
        queues_, [&](const Queue& queue) { return error_ ? !queue.running : queue.orders.empty(); });
  });
  if (error_) std::rethrow_exception(error_);
}

bool HostStreams::can_start(Queue& queue) {
  queue.blocked_on = nullptr;
  if (queue.orders.empty()) return false;
  for (const Ticket& ticket : queue.orders.front().waits) {
    if (queues_[ticket.stream].finished < ticket.count) queue.blocked_on = &ticket;
  }
  return queue.blocked_on == nullptr;
}

void HostStreams::finish(Queue& queue) {
  queue.orders.pop_front();
  ++queue.finished;
  ++status_.done;
  for (Queue& other : queues_) {
    const Ticket* ticket = other.blocked_on;
    if (ticket != nullptr && &queues_[ticket->stream] == &queue && ticket->count == queue.finished)
      other.changed.notify_one();
  }
  if (error_ || queue.orders.empty() || queue.orders.size() == longest_queue / 2) room_.notify_one();
}

void HostStreams::serve(Queue& queue) {
  std::unique_lock lock(mutex_);
  while (true) {
    queue.changed.wait(lock, [&] { return error_ || can_start(queue); });
    if (error_) return;
    queue.running = true;
    const Order& order = queue.orders.front();
    lock.unlock();
    std::exception_ptr error;
    try {
      status_.throw_if_stopped();
      runner_(order);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    queue.running = false;
    if (error) return fail(std::move(error));
    finish(queue);
  }
}

}  // namespace spillcast
