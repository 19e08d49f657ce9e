#include "traces/nsight/importer.hpp"

#include <algorithm>
#include <set>

#include "traces/limits.hpp"
#include "traces/utf8.hpp"

namespace spillcast {
namespace nsight {

TraceFile Importer::read() && {
  if (!database_.has("StringIds"))
    throw NotATrace(name_, "it is a database, but no export of Nsight Systems");
  database_.expect({"StringIds", "CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_MEMCPY",
                    "CUPTI_ACTIVITY_KIND_MEMSET", "CUPTI_ACTIVITY_KIND_RUNTIME",
                    "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", "CUPTI_ACTIVITY_KIND_CUDA_EVENT", "NVTX_EVENTS"});
  read_strings();
  read_kernels();
  read_copies();
  read_fills_and_graphs();
  read_page_faults();
  read_waits();
  read_calls();
  read_ranges();
  if (trace_.span_count() == 0) {
    throw bad_input(name_, "the export has no CUDA work and no NVTX ranges",
                    "Record again with `nsys profile --trace=cuda,nvtx`.");
  }
  name_threads();
  read_gpu_names();
  name_ranks(trace_);
  Nanoseconds epoch = 0;
  database_.for_each("TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"}, [&](const Row& row) {
    epoch = std::clamp<Nanoseconds>(row.number(0), 0, max_trace_time);
  });
  return {std::move(trace_), epoch};
}

void Importer::read_strings() {
  // The table also holds the program's whole output, which is no name.
  database_.for_each("StringIds", {"id", "value"}, [&](const Row& row) {
    strings_[row.number(0)] = row.text(1).substr(0, max_trace_name_bytes + 1);
  });
}

void Importer::read_gpu_names() {
  std::map<std::int64_t, std::string> cards;
  database_.for_each("TARGET_INFO_GPU", {"id", "name"},
                     [&](const Row& row) { cards[row.number(0)] = valid_utf8(row.text(1)); });
  // A process numbers only the GPUs that it may see.
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> card_of;
  database_.for_each("TARGET_INFO_CUDA_DEVICE", {"pid", "cudaId", "gpuId"}, [&](const Row& row) {
    card_of[{row.number(0), row.number(1)}] = row.number(2);
  });
  std::vector<std::int64_t> processes(ranks_.size());
  for (const auto& [process, rank] : ranks_) processes[rank] = process & 0xffffff;
  std::set<std::pair<std::int32_t, std::int32_t>> used;
  for (const Lane& lane : trace_.lanes()) {
    if (lane.device >= 0) used.emplace(lane.rank, lane.device);
  }
  for (const auto& [rank, device] : used) {
    const auto mapped = card_of.find({processes[rank], device});
    const auto card = cards.find(mapped == card_of.end() ? device : mapped->second);
    if (card == cards.end()) continue;
    trace_.info().gpus.push_back({rank, device, card->second});
    if (trace_.info().device.empty()) trace_.info().device = card->second;
  }
}

void Importer::add_span(const Row& row, Span span) {
  span.start = row.number(0);
  const Nanoseconds end = row.number(1, INT64_MIN);
  if (span.start < -max_trace_time || end < span.start || end > max_trace_time) {
    ++trace_.info().repairs["spans with no end dropped"];
    return;
  }
  span.duration = end - span.start;
  if (span.name.size() > max_trace_name_bytes)
    throw past_trace_limit(name_, format_size(max_trace_name_bytes) + " for a name");
  std::string mended;
  if (!is_utf8(span.name)) {
    span.name = mended = valid_utf8(span.name);
    ++trace_.info().repairs["events with invalid text mended"];
  }
  trace_.add_span(span);
}

std::int32_t Importer::rank_of(std::int64_t global_id) {
  check_lane_count(ranks_.size(), "processes", name_);
  return ranks_.try_emplace(global_id >> 24, static_cast<std::int32_t>(ranks_.size())).first->second;
}

std::string_view Importer::string(std::int64_t id) const {
  const auto found = strings_.find(id);
  return found == strings_.end() ? std::string_view() : found->second;
}

}  // namespace nsight

TraceFile read_nsight(ByteSource& source) {
  return nsight::Importer(source).read();
}

}  // namespace spillcast
