#include <fmt/format.h>

#include "traces/limits.hpp"
#include "traces/nsight/importer.hpp"
#include "traces/utf8.hpp"

namespace spillcast::nsight {
namespace {

/// A second row for a call whose stack was taken.
constexpr std::int64_t backtrace_class = 67;
constexpr std::int64_t push_pop_range = 59;
constexpr std::int64_t start_end_range = 60;

/// "cudaMemcpy_v3020" is cudaMemcpy.
std::string_view without_version(std::string_view name) {
  const std::size_t mark = name.rfind("_v");
  const bool versioned = mark != std::string_view::npos &&
                         name.find_first_not_of("0123456789", mark + 2) == std::string_view::npos;
  return versioned ? name.substr(0, mark) : name;
}

}  // namespace

LaneId Importer::thread_lane(std::int64_t global_thread) {
  if (const auto known = threads_.find(global_thread); known != threads_.end()) return known->second;
  check_lane_count(trace_.lanes().size(), "lanes", name_);
  return threads_[global_thread] =
             trace_.add_lane({.name = fmt::format("thread {}", thread_in(global_thread)),
                              .group = fmt::format("process {}", process_in(global_thread)),
                              .kind = LaneKind::host_thread,
                              .rank = rank_of(global_thread)});
}

void Importer::read_calls() {
  database_.for_each("CUPTI_ACTIVITY_KIND_RUNTIME",
                     {"start", "end", "globalTid", "correlationId", "nameId", "eventClass"},
                     [&](const Row& row) {
                       if (row.number(5) == backtrace_class) return;
                       add_span(row, {.lane = thread_lane(row.number(2)),
                                      .name = without_version(string(row.number(4))),
                                      .category = "cuda_runtime",
                                      .kind = SpanKind::driver_call,
                                      .correlation = row.number(3)});
                     });
}

void Importer::read_ranges() {
  database_.for_each(
      "NVTX_EVENTS", {"start", "end", "globalTid", "eventType", "text", "textId"}, [&](const Row& row) {
        if (row.number(3) != push_pop_range && row.number(3) != start_end_range) return;
        const std::string_view text = row.text(4).empty() ? string(row.number(5, -1)) : row.text(4);
        // PyTorch's emit_nvtx marks each operator, and numbers it: "aten::add, seq = 3, op_id = 71".
        const std::size_t numbers = std::min(text.find(", seq = "), text.find(", op_id = "));
        const bool is_operator = numbers != std::string_view::npos;
        add_span(row, {.lane = thread_lane(row.number(2)),
                       .name = text.substr(0, numbers),
                       .category = is_operator ? "cpu_op" : "user_annotation",
                       .kind = is_operator ? SpanKind::operation : SpanKind::range});
      });
}

void Importer::name_threads() {
  std::map<LaneId, std::string_view> names;
  database_.for_each("ThreadNames", {"globalTid", "nameId"}, [&](const Row& row) {
    if (const auto thread = threads_.find(row.number(0)); thread != threads_.end())
      names[thread->second] = string(row.number(1));
  });
  for (const auto& [lane, name] : names) {
    if (!name.empty()) trace_.lane(lane).name += fmt::format(" ({})", valid_utf8(name));
  }
}

}  // namespace spillcast::nsight
