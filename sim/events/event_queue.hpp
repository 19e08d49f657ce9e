#pragma once

#include <vector>

#include "sim/events/fair_share.hpp"

namespace spillcast {

/// The next event of each running activity: a binary heap whose entries can be moved.
/// Events at the same time come in order of activity.
class EventQueue {
 public:
  struct Event {
    double time = 0;
    ActivityId activity = no_activity;
    RunningId running = 0;

    bool operator<(const Event& other) const {
      return time != other.time ? time < other.time : activity < other.activity;
    }
  };

  bool empty() const { return heap_.empty(); }
  const Event& next() const { return heap_.front(); }

  void push(Event event) {
    if (event.running >= std::ssize(places_)) places_.resize(event.running + 1);
    heap_.push_back(event);
    put(rise(heap_.size() - 1, event), event);
  }

  void pop() {
    const Event last = heap_.back();
    heap_.pop_back();
    if (!heap_.empty()) put(sink(0, last), last);
  }

  void move(RunningId running, double time) {
    const std::size_t place = places_[running];
    Event event = heap_[place];
    const bool earlier = time < event.time;
    event.time = time;
    put(earlier ? rise(place, event) : sink(place, event), event);
  }

 private:
  void put(std::size_t place, Event event) {
    heap_[place] = event;
    places_[event.running] = place;
  }

  // Each shifts other events into the hole at `place`, and returns where `event` belongs.

  std::size_t rise(std::size_t place, Event event) {
    for (; place > 0 && event < heap_[(place - 1) / 2]; place = (place - 1) / 2) {
      put(place, heap_[(place - 1) / 2]);
    }
    return place;
  }

  std::size_t sink(std::size_t place, Event event) {
    for (std::size_t child = 2 * place + 1; child < heap_.size(); place = child, child = 2 * place + 1) {
      if (child + 1 < heap_.size() && heap_[child + 1] < heap_[child]) ++child;
      if (!(heap_[child] < event)) break;
      put(place, heap_[child]);
    }
    return place;
  }

  std::vector<Event> heap_;
  std::vector<std::size_t> places_;
};

}  // namespace spillcast
