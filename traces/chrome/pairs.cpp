#include "traces/chrome/pairs.hpp"

#include <algorithm>
#include <tuple>

namespace spillcast {

void SpanPairs::add(const ChromeEvent& event, LaneId lane, bool is_async, bool is_begin) {
  const std::int32_t stack =
      is_async ? stacks_.number({event.category, event.id, event.local_id ? event.process : ""})
               : stacks_.number({event.process, event.thread});
  const Label label = is_async || is_begin ? Label{event.name, event.category} : Label{};
  marks_.push_back({stack, lane, *event.time, labels_.intern(label), is_begin});
}

/// The innermost open mark that `end` may close. The search is bounded, to keep reading linear.
std::vector<const SpanPairs::Mark*>::iterator SpanPairs::find_begin(std::vector<const Mark*>& open,
                                                                    const Mark& end) const {
  const std::string_view name = labels_.all()[end.label].name;
  for (auto begin = open.end(); begin != open.begin() && open.end() - begin < 1000;) {
    --begin;
    if (name.empty() || labels_.all()[(*begin)->label].name == name) return begin;
  }
  return open.end();
}

void SpanPairs::add_spans_to(Trace& trace) {
  std::stable_sort(marks_.begin(), marks_.end(), [](const Mark& a, const Mark& b) {
    return std::tie(a.stack, a.time) < std::tie(b.stack, b.time);
  });
  std::vector<const Mark*> open;
  std::int64_t unclosed = 0;
  for (const Mark& mark : marks_) {
    if (!open.empty() && open.back()->stack != mark.stack) open.clear();
    if (mark.is_begin) {
      open.push_back(&mark);
      ++unclosed;
    } else if (const auto found = find_begin(open, mark); found == open.end()) {
      ++trace.info().repairs["ends with no beginning dropped"];
    } else {
      const Mark& begin = **found;
      const Label& label = labels_.all()[begin.label];
      trace.add_span(
          {begin.time, mark.time - begin.time, begin.lane, label.name, label.role, 0, 0, label.category});
      open.erase(found);
      --unclosed;
    }
  }
  if (unclosed > 0) trace.info().repairs["spans with no end dropped"] += unclosed;
}

}  // namespace spillcast
