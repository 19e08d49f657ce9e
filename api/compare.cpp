#include "api/compare.hpp"

#include "api/detail/comparison_value.hpp"
#include "base/value_lists.hpp"
#include "profiler/compare/compare.hpp"

namespace spillcast {
namespace {

template <class Figure>
Value of_both(const Comparison& comparison, Figure figure) {
  return Value::object()
      .set("predicted", figure(comparison.predicted))
      .set("measured", figure(comparison.measured));
}

}  // namespace

Comparison compare(const Trace& predicted, const Trace& measured) {
  return compare_indexed(TimelineIndex(predicted), TimelineIndex(measured));
}

Comparison compare_files(const std::string& predicted_path, const std::string& measured_path,
                         const ReadProgress& progress) {
  const auto read_half = [&](const std::string& path, double before) {
    return read_trace(path, [&](double share) { return !progress || progress(before + share / 2); });
  };
  const Trace predicted = read_half(predicted_path, 0);
  return compare(predicted, read_half(measured_path, 0.5));
}

Value to_value(const Comparison& comparison) {
  Value causes = Value::list();
  for (const Cause& cause : comparison.causes) {
    causes.push(Value::object()
                    .set("kind", name_of(cause.kind))
                    .set("description", cause.description)
                    .set("seconds", cause.seconds)
                    .set("at_s", to_seconds(cause.time)));
  }
  return Value::object()
      .set("version", 1)
      .set("total_error", comparison.total_error)
      .set("total_s", of_both(comparison, [](const auto& side) { return to_seconds(side.window.length()); }))
      .set("compute_s",
           of_both(comparison, [](const auto& side) { return to_seconds(side.summary.compute_busy); }))
      .set("copy_s", of_both(comparison, [](const auto& side) { return to_seconds(side.summary.copy_busy); }))
      .set("overlap", of_both(comparison, [](const auto& side) { return side.summary.overlap; }))
      .set("steps_matched", comparison.steps_matched)
      .set("steps_unmatched", comparison.steps_unmatched())
      .set("causes", std::move(causes))
      .set("notes", list_of(comparison.notes));
}

std::string to_json(const Comparison& comparison) {
  return to_json(to_value(comparison));
}

}  // namespace spillcast
