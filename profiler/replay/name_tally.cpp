#include "profiler/replay/name_tally.hpp"

#include <algorithm>
#include <map>

#include "profiler/replay/recording.hpp"

namespace spillcast::replay {

void NameTally::add(SpanId span, Nanoseconds time, std::int64_t count) {
  auto& total = totals_[trace_.label_id(span)];
  total = {total.first + count, capped_sum(total.second, time)};
}

std::vector<NamedTime> NameTally::top(int most) const {
  std::map<std::string_view, std::pair<std::int64_t, Nanoseconds>> by_name;
  for (std::size_t label = 0; label < totals_.size(); ++label) {
    if (totals_[label].first == 0) continue;
    auto& [count, time] = by_name[trace_.labels()[label].name];
    count += totals_[label].first;
    time = capped_sum(time, totals_[label].second);
  }
  std::vector<NamedTime> names;
  names.reserve(by_name.size());
  for (const auto& [name, total] : by_name) names.push_back({std::string(name), total.first, total.second});
  std::ranges::stable_sort(names, std::greater{}, &NamedTime::time);
  names.resize(std::min<std::size_t>(names.size(), most));
  return names;
}

}  // namespace spillcast::replay
