#pragma once

#include <map>
#include <string_view>

#include "traces/trace.hpp"

namespace spillcast {

/// The lanes of a recording's GPUs, named alike whoever recorded it, and added as they are first needed.
class StreamLanes {
 public:
  struct Key {
    std::int32_t rank = 0;
    std::int32_t device = 0;
    /// -1 for what no stream orders: `what` then names the lane.
    std::int64_t stream = -1;
    LaneKind kind = LaneKind::compute;
    /// A literal.
    std::string_view what = {};

    auto operator<=>(const Key&) const = default;
  };

  /// `source` names the file in errors.
  explicit StreamLanes(std::string source) : source_(std::move(source)) {}

  LaneId lane(Trace& trace, const Key& key);

 private:
  std::string source_;
  std::map<Key, LaneId> lanes_;
};

/// `kernel`, or `communication` for one of NCCL's or its like.
SpanKind kind_of_kernel(std::string_view name);

/// Puts "rank 3 " before each group, in place of any such words, where the lanes are of several ranks.
void name_ranks(Trace& trace);

}  // namespace spillcast
