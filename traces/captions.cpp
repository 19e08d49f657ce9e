#include "traces/captions.hpp"

#include <algorithm>

namespace spillcast {
namespace {

constexpr std::string_view replay_mark = "Replay of ";

}  // namespace

bool has_streams(const Trace& trace) {
  return std::ranges::any_of(trace.lanes(), [](const Lane& lane) { return lane.stream >= 0; });
}

std::string replay_title(const TraceInfo& source) {
  return std::string(replay_mark) + (source.title.empty() ? "a recording" : source.title);
}

bool is_replay(const TraceInfo& info) {
  return info.origin == TraceOrigin::predicted && info.title.starts_with(replay_mark);
}

bool compares_as_prediction(const TraceInfo& first, const TraceInfo& second) {
  if (is_replay(first) || is_replay(second)) return false;
  return first.origin != TraceOrigin::foreign || second.origin != TraceOrigin::foreign;
}

std::array<std::string_view, 2> compared_names(const TraceInfo& first, const TraceInfo& second) {
  if (compares_as_prediction(first, second)) return {"predicted", "measured"};
  if (is_replay(first) == is_replay(second)) return {"first", "second"};
  const bool of_prediction = first.origin == second.origin;
  const std::string_view source = of_prediction ? "predicted" : "recorded";
  if (is_replay(first)) return {"replayed", source};
  return {source, "replayed"};
}

}  // namespace spillcast
