#include "executor/cuda/cupti/activities.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <tuple>
#include <unordered_map>

namespace spillcast::cupti {
namespace {

std::string demangled(const std::string& name) {
  // Without this test a kernel called "f" would become "float".
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : name;
}

Activities concatenate(std::vector<Activities> buffers) {
  Activities whole;
  NameIndex index_of(whole.names);
  for (Activities& buffer : buffers) {
    for (Activity activity : buffer.all) {
      activity.name = index_of(buffer.name_of(activity));
      whole.all.push_back(activity);
    }
    for (const auto& [what, count] : buffer.repairs) whole.repairs[what] += count;
    buffer = {};
  }
  for (std::string& name : whole.names) name = demangled(name);
  return whole;
}

/// A range that never ended lasts until the last thing that happened.
void pair_ranges(Activities& activities) {
  std::unordered_map<std::uint32_t, std::int64_t> ends;
  std::int64_t last = 0;
  for (const Activity& activity : activities.all) {
    if (activity.kind == Kind::range_end) ends[activity.correlation] = activity.end;
    last = std::max(last, activity.end);
  }
  for (Activity& activity : activities.all) {
    if (activity.kind != Kind::range_start) continue;
    const auto end = ends.extract(activity.correlation);
    if (!end) ++activities.repairs["unclosed NVTX ranges"];
    activity.kind = Kind::range;
    activity.end = end ? end.mapped() : last;
    activity.correlation = 0;
  }
  if (!ends.empty()) activities.repairs["NVTX ranges with no start"] += std::ssize(ends);
  std::erase_if(activities.all, [](const Activity& activity) { return activity.kind == Kind::range_end; });
}

void hand_out_external_ids(std::vector<Activity>& all) {
  std::unordered_map<std::uint32_t, std::optional<std::uint64_t>> ids;
  for (const Activity& activity : all) {
    if (activity.kind == Kind::external_id) ids[activity.correlation] = activity.external_id;
  }
  std::erase_if(all, [](const Activity& activity) { return activity.kind == Kind::external_id; });
  for (Activity& activity : all) {
    if (const auto id = ids.find(activity.correlation); id != ids.end()) activity.external_id = id->second;
  }
}

void drop_untimed(Activities& activities) {
  const auto dropped = std::erase_if(activities.all, [](const Activity& activity) {
    return activity.is_span() && (activity.start == 0 || activity.end < activity.start);
  });
  if (dropped > 0) activities.repairs["records with unknown times"] += static_cast<std::int64_t>(dropped);
}

/// The GPU's clock is mapped onto the host's, and not exactly.
void count_early_starts(Activities& activities) {
  const Activity* call = nullptr;
  for (const Activity& activity : activities.all) {
    if (activity.kind == Kind::call) call = &activity;
    if (activity.on_device() && call && call->correlation == activity.correlation &&
        activity.start < call->start) {
      ++activities.repairs["GPU work that seems to start before its launch"];
    }
  }
}

}  // namespace

std::uint32_t NameIndex::operator()(std::string_view name) {
  if (const auto known = indices_.find(name); known != indices_.end()) return known->second;
  names_.emplace_back(name);
  return indices_[names_.back()] = static_cast<std::uint32_t>(names_.size() - 1);
}

Activities join(std::vector<Activities> buffers) {
  Activities activities = concatenate(std::move(buffers));
  pair_ranges(activities);
  hand_out_external_ids(activities.all);
  drop_untimed(activities);
  const auto order = [](const Activity& a) {
    return std::tuple(a.correlation, a.kind != Kind::call, a.start);
  };
  std::stable_sort(activities.all.begin(), activities.all.end(),
                   [&](const Activity& a, const Activity& b) { return order(a) < order(b); });
  count_early_starts(activities);
  return activities;
}

}  // namespace spillcast::cupti
