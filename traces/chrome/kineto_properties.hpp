#pragma once

#include <string_view>
#include <vector>

#include "traces/readers.hpp"

namespace spillcast {

/// What a PyTorch trace says of itself, before or after its events. All of it is optional.
class KinetoProperties {
 public:
  /// `key` has its quotes.
  static bool reads(std::string_view key);
  void read(std::string_view key, std::string_view json);
  TraceFile applied_to(Trace trace) const;

 private:
  std::vector<TracedGpu> gpus_;
  std::int32_t rank_ = 0;
  Nanoseconds epoch_ = 0;
  std::int64_t malformed_ = 0;
};

}  // namespace spillcast
