#include "executor/cuda/device/step_timer.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/text.hpp"

namespace spillcast::cuda {
namespace {

std::string chosen_timing() {
  const char* value = std::getenv("SPILLCAST_CUDA_TIMING");
  std::string timing = value == nullptr || *value == 0 ? "cupti" : value;
  if (timing == "cupti" || timing == "events" || timing == "off") return timing;
  throw bad_input("SPILLCAST_CUDA_TIMING", "unknown value " + in_quotes(timing), "Use cupti, events or off.");
}

/// A prefetch and an empty copy leave no activity, and a caller's kernel need not.
bool leaves_activity(const Task& task) {
  if (const auto* copy = std::get_if<Copy>(&task)) return copy->bytes > 0;
  return std::holds_alternative<Compute>(task) || std::holds_alternative<Gather>(task);
}

}  // namespace

StepTimer::StepTimer(bool may_trace, const std::function<double()>& clock) {
  const std::string timing = may_trace ? chosen_timing() : "events";
  off_ = timing == "off";
  if (timing != "cupti") return;
  collector_.emplace([this](const cupti::Activities& buffer) { keep(buffer); });
  if (!collector_->active()) {
    const std::string& problem = collector_->problem();
    warning_ = "GPU steps are timed with events, which add a little to each: " +
               problem.substr(0, problem.find('\n')) + ".";
    collector_.reset();
    return;
  }
  // The closest pair of readings, in case the thread is interrupted.
  double closest = 1e9;
  for (int tries = 0; tries < 4; ++tries) {
    const double before = clock();
    const std::int64_t nanoseconds = collector_->now();
    if (const double gap = clock() - before; gap < closest) {
      closest = gap;
      origin_ns_ = nanoseconds;
      origin_ = before + gap / 2;
    }
  }
}

bool StepTimer::needs_events(const Order& order) const {
  return order.record != nullptr && !off_ && !(collector_ && leaves_activity(order.task));
}

void StepTimer::trace(const Order& order, std::optional<cupti::ScopedId>& tag) {
  if (!collector_ || order.record == nullptr || needs_events(order)) return;
  std::unique_lock lock(mutex_);
  const std::size_t id = records_.size();
  records_.push_back(order.record);
  lock.unlock();
  tag.emplace(*collector_, id);
}

// A run goes on long after its last recorded step, and CUPTI with it. Only recorded steps have external
// ids, so a buffer with none is dropped once far more work is kept than those steps can have queued.
void StepTimer::keep(const cupti::Activities& buffer) {
  constexpr std::size_t work_per_step = 8;
  constexpr std::size_t spare = 200'000;
  cupti::Activities useful{.names = buffer.names, .repairs = buffer.repairs};
  const std::scoped_lock lock(mutex_);
  if (records_.empty()) return;
  const bool wanted = kept_ < work_per_step * records_.size() + spare ||
                      std::ranges::count(buffer.all, cupti::Kind::external_id, &cupti::Activity::kind) > 0;
  if (!wanted) return;
  for (const cupti::Activity& activity : buffer.all) {
    if (activity.on_device() || activity.kind == cupti::Kind::external_id) useful.all.push_back(activity);
    kept_ += activity.on_device() ? 1 : 0;
  }
  buffers_.push_back(std::move(useful));
}

std::map<std::string, std::int64_t> StepTimer::complete() {
  if (!collector_) return {};
  collector_->flush_all();
  const std::scoped_lock lock(mutex_);
  cupti::Activities activities = cupti::join(std::exchange(buffers_, {}));
  const auto seconds = [&](std::int64_t time) {
    return origin_ + static_cast<double>(time - origin_ns_) / 1e9;
  };
  for (const cupti::Activity& activity : activities.all) {
    if (activity.external_id.value_or(records_.size()) >= records_.size()) continue;
    StepRecord& record = *records_[*activity.external_id];
    record.start =
        record.end == 0 ? seconds(activity.start) : std::min(record.start, seconds(activity.start));
    record.end = std::max(record.end, seconds(activity.end));
  }
  if (const auto missing = std::ranges::count(records_, 0.0, &StepRecord::end); missing > 0)
    activities.repairs["steps that CUPTI did not report"] = missing;
  records_.clear();
  kept_ = 0;
  return std::move(activities.repairs);
}

}  // namespace spillcast::cuda
