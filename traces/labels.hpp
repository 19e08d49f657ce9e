#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "traces/role.hpp"

namespace spillcast {

using LabelId = std::int32_t;

/// What a span of a GPU program's trace is. The direction of a `copy` is its lane's kind.
enum class SpanKind : std::uint8_t {
  other,
  kernel,
  communication,  // a kernel of NCCL or its like
  copy,           // between the host and a GPU
  device_copy,    // within one GPU
  peer_copy,
  fill,
  migration,    // of managed pages, or the fault that asked for it
  driver_call,  // a call of the GPU's runtime or driver, on a host thread
  operation,    // a framework's operator or a Python function
  range,        // the program's own mark: an NVTX range, a profiler step
};

constexpr auto names_of(SpanKind /*tag*/) {
  return name_list("other", "kernel", "communication", "copy", "device_copy", "peer_copy", "fill",
                   "migration", "driver_call", "operation", "range");
}

/// The host's side of a copy.
enum class HostPages : std::uint8_t { unknown, pageable, pinned, managed };

constexpr auto names_of(HostPages /*tag*/) {
  return name_list("unknown", "pageable", "pinned", "managed");
}

/// What many spans have in common. `phase` and `operation` are empty for a span that is no step.
struct Label {
  std::string_view name;
  std::string_view category;
  std::string_view phase;
  std::string_view operation;
  Role role = Role::other;
  SpanKind kind = SpanKind::other;
  HostPages pages = HostPages::unknown;

  bool operator==(const Label&) const = default;
};

/// Stores each distinct label, and each distinct text, once. Its views outlive a move of the table.
class LabelTable {
 public:
  LabelTable() = default;
  LabelTable(const LabelTable& other);
  LabelTable(LabelTable&&) = default;
  LabelTable& operator=(const LabelTable& other);
  LabelTable& operator=(LabelTable&&) = default;
  ~LabelTable() = default;

  LabelId intern(const Label& label);
  const std::vector<Label>& all() const { return labels_; }

 private:
  struct Hash {
    std::size_t operator()(const Label& label) const;
  };

  std::string_view keep(std::string_view text);

  std::unordered_set<std::string> texts_;
  std::vector<Label> labels_;
  std::unordered_map<Label, LabelId, Hash> ids_;
};

}  // namespace spillcast
