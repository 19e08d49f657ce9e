#include "sim/schedule/ordering.hpp"

#include <algorithm>
#include <utility>

namespace spillcast {

Turn HappensBefore::begin(StreamId stream) {
  turns_.push_back({stream, last_[stream] >= 0 ? turns_[last_[stream]].clock : 0});
  owns_clock_ = false;
  return last_[stream] = static_cast<Turn>(turns_.size() - 1);
}

void HappensBefore::wait_for(Turn earlier) {
  Known& current = turns_.back();
  const std::size_t mine = current.clock * streams_;
  const std::size_t theirs = turns_[earlier].clock * streams_;
  if (!std::exchange(owns_clock_, true)) {
    current.clock = static_cast<std::uint32_t>(clocks_.size() / streams_);
    clocks_.resize(clocks_.size() + streams_);
  }
  Turn* clock = clocks_.data() + current.clock * streams_;
  for (std::size_t stream = 0; stream < streams_; ++stream)
    clock[stream] = std::max(clocks_[mine + stream], clocks_[theirs + stream]);
  clock[turns_[earlier].stream] = std::max(clock[turns_[earlier].stream], earlier);
}

auto AccessHistory::cover(Bytes start, Bytes end) -> std::pair<Page&, std::span<Stretch>> {
  constexpr std::ptrdiff_t half_page = 64;
  auto page = std::ranges::upper_bound(pages_, start, {}, [](const Page& one) { return one.back().end; });
  if (std::ssize(*page) > 2 * half_page) {
    Page back(std::make_move_iterator(page->begin() + half_page), std::make_move_iterator(page->end()));
    page->resize(half_page);
    page = pages_.insert(page + 1, std::move(back));
    if (start < page->front().start) --page;
  }
  Page& stretches = *page;
  const auto cut_at = [&](Bytes at, Page::iterator stretch) {
    if (stretch != stretches.end() && stretch->start < at) {
      stretch = stretches.insert(stretch, *stretch);
      stretch->end = at;
      (++stretch)->start = at;
    }
    return stretch - stretches.begin();
  };
  const auto first = cut_at(start, std::ranges::upper_bound(stretches, start, {}, &Stretch::end));
  // The caller visits each of them anyway, so a walk is cheaper than a second bisection.
  const auto last = cut_at(end, std::find_if(stretches.begin() + first, stretches.end(),
                                             [&](const Stretch& stretch) { return stretch.end > end; }));
  return {stretches, {stretches.begin() + first, stretches.begin() + last}};
}

void AccessHistory::read(Bytes start, Bytes end, Turn turn, StreamId stream, std::vector<Turn>& conflicts) {
  while (start < end) {
    for (Stretch& stretch : cover(start, end).second) {
      if (stretch.writer >= 0) conflicts.push_back(stretch.writer);
      const auto known = std::ranges::find(stretch.readers, stream, &Reader::stream);
      (known == stretch.readers.end() ? stretch.readers.emplace_back() : *known) = {stream, turn};
      start = stretch.end;
    }
  }
}

void AccessHistory::write(Bytes start, Bytes end, Turn turn, std::vector<Turn>& conflicts) {
  while (start < end) {
    const auto [page, covered] = cover(start, end);
    for (const Stretch& stretch : covered) {
      if (stretch.writer >= 0) conflicts.push_back(stretch.writer);
      for (const Reader& reader : stretch.readers) conflicts.push_back(reader.turn);
    }
    Stretch& merged = covered.front();
    start = merged.end = covered.back().end;
    merged.writer = turn;
    merged.readers.clear();
    const auto next = page.begin() + (&merged - page.data()) + 1;
    page.erase(next, next + std::ssize(covered) - 1);
  }
}

Hazards::Hazards(const Schedule& schedule, const Phase& phase)
    : schedule_(schedule), phase_(phase), histories_(schedule.buffers.size()) {
  struct Use {
    StreamId stream = -1;
    bool shared = false;
    bool written = false;
  };
  std::vector<Use> uses(schedule.buffers.size());
  for (const Step& step : phase.steps) {
    for (std::size_t index = 0; index < std::size_t{step.read_count} + step.write_count; ++index) {
      Use& use = uses[phase.ranges[step.first_range + index].buffer];
      use.shared |= use.stream >= 0 && use.stream != step.stream;
      use.written |= index >= step.read_count;
      use.stream = step.stream;
    }
  }
  for (std::size_t buffer = 0; buffer < uses.size(); ++buffer) {
    if (uses[buffer].shared && uses[buffer].written) histories_[buffer].emplace();
  }
}

const std::vector<Turn>& Hazards::visit(const Step& step, Turn turn) {
  conflicts_.clear();
  const auto end_of = [&](const Range& range) {
    return range.offset + range.bytes + schedule_.buffers[range.buffer].margin;
  };
  for (const Range& range : phase_.reads(step)) {
    if (auto& history = histories_[range.buffer]) {
      history->read(range.offset, end_of(range), turn, step.stream, conflicts_);
    }
  }
  for (const Range& range : phase_.writes(step)) {
    if (auto& history = histories_[range.buffer])
      history->write(range.offset, end_of(range), turn, conflicts_);
  }
  if (conflicts_.size() > 1) std::ranges::sort(conflicts_, std::greater{});
  return conflicts_;
}

}  // namespace spillcast
