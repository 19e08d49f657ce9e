#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <set>

#include "base/text.hpp"
#include "traces/limits.hpp"
#include "traces/readers.hpp"
#include "traces/stream_lanes.hpp"

namespace spillcast {
namespace {

namespace fs = std::filesystem;

/// In the order that people count, with rank 2 before rank 10.
std::vector<std::string> files_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    std::error_code ignored;
    if (!entry.is_regular_file(ignored) || entry.file_size(ignored) == 0) continue;
    if (entry.path().filename().string().starts_with('.')) continue;
    if (std::ssize(paths) == max_trace_files)
      throw past_trace_limit(printable(folder), std::to_string(max_trace_files) + " files in a folder");
    paths.push_back(entry.path());
  }
  if (error) throw bad_input(printable(folder), "cannot open: " + error.message(), "Check its permissions.");
  // Nsight's report lies beside its export.
  std::erase_if(paths, [](const fs::path& path) {
    std::error_code ignored;
    return (path.extension() == ".nsys-rep" || path.extension() == ".qdrep") &&
           fs::exists(fs::path(path).replace_extension(".sqlite"), ignored);
  });
  std::ranges::sort(
      paths, [](const std::string& a, const std::string& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return paths;
}

class Ranks {
 public:
  explicit Ranks(const std::string& folder) : name_(printable(folder)) {}

  void add(const TraceFile& file) {
    const Trace& part = file.trace;
    if (used_.empty()) epoch_ = file.epoch;
    const Renumbering ranks = renumber(part);
    const Nanoseconds shift = file.epoch == 0 || epoch_ == 0 ? 0 : file.epoch - epoch_;
    if (std::abs(shift) + std::max(std::abs(part.extent().start), std::abs(part.extent().end)) >
        max_trace_time)
      throw bad_input(name_, "its traces are more than a century apart", "Name the traces of one job.");
    add_info(part.info(), ranks);
    if (part.span_count() > 0) {
      shared_ = {std::max(shared_.start, part.extent().start + shift),
                 std::min(shared_.end, part.extent().end + shift)};
    }
    add_timeline(part, ranks, shift);
  }

  void skip() { ++all_.info().repairs["files that are no trace skipped"]; }

  Trace finish() && {
    if (used_.empty()) throw NotATrace(name_, "it is a folder with no trace in it");
    if (shared_.end < shared_.start) {
      all_.info().notes.emplace_back(
          "The folder's traces were not all recorded at one time, so they may not be the ranks of one job. "
          "If they are separate runs, open one at a time.");
    }
    name_ranks(all_);
    return std::move(all_);
  }

 private:
  /// From the ranks of a file's lanes to those of the whole.
  using Renumbering = std::map<std::int32_t, std::int32_t>;

  /// Files that name no rank, or one that is taken, are numbered as they come.
  Renumbering renumber(const Trace& part) {
    Renumbering ranks;
    bool taken = false;
    for (const Lane& lane : part.lanes()) {
      ranks[lane.rank] = lane.rank;
      taken |= used_.contains(lane.rank);
    }
    for (auto& [own, rank] : ranks) {
      if (taken && *used_.rbegin() == INT32_MAX)
        throw past_trace_limit(name_, std::to_string(INT32_MAX) + " for a rank");
      if (taken) rank = *used_.rbegin() + 1;
      used_.insert(rank);
    }
    return ranks;
  }

  void add_info(const TraceInfo& part, const Renumbering& ranks) {
    TraceInfo& info = all_.info();
    if (info.device.empty()) info.device = part.device;
    info.truncated |= part.truncated;
    for (const auto& [what, count] : part.repairs) info.repairs[what] += count;
    for (const std::string& note : part.notes) {
      if (notes_.insert(note).second) info.notes.push_back(note);
    }
    for (const TracedGpu& gpu : part.gpus) {
      if (ranks.contains(gpu.rank)) info.gpus.push_back({ranks.at(gpu.rank), gpu.device, gpu.name});
    }
  }

  void add_timeline(const Trace& part, const Renumbering& ranks, Nanoseconds shift) {
    const auto first_lane = static_cast<LaneId>(all_.lanes().size());
    const SpanId first_span = all_.span_count();
    if (first_span + std::int64_t{part.span_count()} > max_trace_events)
      throw past_trace_limit(name_, std::to_string(max_trace_events) + " events");
    for (Lane lane : part.lanes()) {
      check_lane_count(all_.lanes().size(), "lanes", name_);
      lane.rank = ranks.at(lane.rank);
      all_.add_lane(std::move(lane));
    }
    for (SpanId id = 0; id < part.span_count(); ++id) {
      Span span = part.span(id);
      span.start += shift;
      span.lane += first_lane;
      all_.add_span(span);
    }
    for (const Flow& flow : part.flows()) all_.add_flow(first_span + flow.from, first_span + flow.to);
    for (Synchronization wait : part.synchronizations()) {
      if (!ranks.contains(wait.rank)) continue;
      wait.rank = ranks.at(wait.rank);
      all_.add_synchronization(wait);
    }
    for (Counter counter : part.counters()) {
      check_lane_count(all_.counters().size(), "counters", name_);
      for (CounterSample& sample : counter.samples) sample.time += shift;
      counter.group = "rank " + std::to_string(all_.lanes().back().rank) + " " + counter.group;
      all_.add_counter(std::move(counter));
    }
  }

  std::string name_;
  Trace all_;
  std::set<std::int32_t> used_;
  std::set<std::string> notes_;
  Nanoseconds epoch_ = 0;
  /// What all the files cover.
  Interval shared_{-max_trace_time, max_trace_time};
};

}  // namespace

Trace read_trace_folder(const std::string& path, const ReadProgress& progress) {
  const std::vector<std::string> files = files_in(path);
  Ranks ranks(path);
  for (std::size_t index = 0; index < files.size(); ++index) {
    try {
      ranks.add(read_trace_file(files[index], [&](double share) {
        return !progress ||
               progress((static_cast<double>(index) + share) / static_cast<double>(files.size()));
      }));
    } catch (const NotATrace&) {
      ranks.skip();
    }
  }
  return std::move(ranks).finish();
}

}  // namespace spillcast
