#pragma once

#include "traces/trace.hpp"

namespace spillcast::gui {

/// What a span's colour stands for. The first eight are the values of `Role`.
enum class Tint : std::uint8_t {
  weight,
  expert,
  kv,
  activation,
  gradient,
  optimizer,
  input,
  other,
  compute,
  host
};

/// As the legend spells them.
constexpr auto names_of(Tint /*tag*/) {
  return name_list("Weights", "Experts", "KV cache", "Activations", "Gradients", "Optimizer", "Input",
                   "Other data", "Compute", "Host or other");
}

inline constexpr std::size_t tint_count = names_of(Tint{}).size();
static_assert(static_cast<int>(Tint::other) == static_cast<int>(Role::other));

inline Tint tint_of(const Trace& trace, SpanId span) {
  const LaneKind kind = trace.kind_of(span);
  const Role role = trace.label(span).role;
  if (is_compute(kind)) return Tint::compute;
  return is_copy(kind) || role != Role::other ? static_cast<Tint>(role) : Tint::host;
}

}  // namespace spillcast::gui
