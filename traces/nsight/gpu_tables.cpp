#include <fmt/format.h>

#include <algorithm>

#include "traces/nsight/importer.hpp"

namespace spillcast::nsight {
namespace {

/// The columns that every table of GPU work starts with, after its start and end.
enum Column : std::uint8_t { process = 2, device, stream, correlation, own };

struct CopyKind {
  std::string_view name;
  LaneKind lane = LaneKind::other;
  SpanKind kind = SpanKind::device_copy;
};

/// By the number in `copyKind`. "A" is a CUDA array.
constexpr CopyKind copy_kinds[] = {{"Unknown"},
                                   {"HtoD", LaneKind::copy_to_device, SpanKind::copy},
                                   {"DtoH", LaneKind::copy_to_host, SpanKind::copy},
                                   {"HtoA", LaneKind::copy_to_device, SpanKind::copy},
                                   {"AtoH", LaneKind::copy_to_host, SpanKind::copy},
                                   {"AtoA"},
                                   {"AtoD"},
                                   {"DtoA"},
                                   {"DtoD"},
                                   {"HtoH"},
                                   {"PtoP", LaneKind::other, SpanKind::peer_copy},
                                   {"HtoD", LaneKind::copy_to_device, SpanKind::migration},
                                   {"DtoH", LaneKind::copy_to_host, SpanKind::migration},
                                   {"DtoD", LaneKind::other, SpanKind::migration}};

struct MemoryKind {
  std::string_view name;
  HostPages pages = HostPages::unknown;
};

/// By the number in `srcKind` and `dstKind`.
constexpr MemoryKind memory_kinds[] = {{"Pageable", HostPages::pageable},
                                       {"Pinned", HostPages::pinned},
                                       {"Device"},
                                       {"Array"},
                                       {"Managed", HostPages::managed},
                                       {"Device"},
                                       {"Managed", HostPages::managed},
                                       {"Unknown"}};

MemoryKind memory_kind(std::int64_t number) {
  return memory_kinds[number >= 0 && number < std::ssize(memory_kinds) ? number
                                                                       : std::ssize(memory_kinds) - 1];
}

std::int32_t device_in(const Row& row) {
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(row.number(device), 0, INT32_MAX));
}

Bytes bytes_in(const Row& row, int column) {
  return std::clamp<Bytes>(row.number(column), 0, max_bytes);
}

/// -1 where CUPTI says that there is none.
std::int64_t id_in(const Row& row, int column) {
  const std::int64_t id = row.number(column, -1);
  return id < 0 || id == UINT32_MAX ? -1 : id;
}

}  // namespace

void Importer::for_each_on_gpu(const std::string& table, const std::vector<std::string>& more,
                               const std::function<void(const Row&)>& visit) {
  std::vector<std::string> columns{"start", "end", "globalPid", "deviceId", "streamId", "correlationId"};
  columns.insert(columns.end(), more.begin(), more.end());
  database_.for_each(table, columns, visit);
}

void Importer::add_on_gpu(const Row& row, LaneKind kind, Span span) {
  StreamLanes::Key key{rank_of(row.number(process)), device_in(row), -1, kind, "managed memory"};
  if (span.kind != SpanKind::migration) {
    key = {key.rank, key.device, std::max<std::int64_t>(row.number(stream), 0), kind};
    span.correlation = row.number(correlation);
  }
  span.lane = streams_.lane(trace_, key);
  add_span(row, span);
}

void Importer::read_kernels() {
  for_each_on_gpu("CUPTI_ACTIVITY_KIND_KERNEL", {"demangledName", "shortName"}, [&](const Row& row) {
    const std::string_view name = string(row.number(own, row.number(own + 1)));
    add_on_gpu(row, LaneKind::compute, {.name = name, .category = "kernel", .kind = kind_of_kernel(name)});
  });
}

void Importer::read_copies() {
  for_each_on_gpu(
      "CUPTI_ACTIVITY_KIND_MEMCPY", {"bytes", "copyKind", "srcKind", "dstKind"}, [&](const Row& row) {
        const std::int64_t number = row.number(own + 1);
        const CopyKind& copy = copy_kinds[number > 0 && number < std::ssize(copy_kinds) ? number : 0];
        const MemoryKind from = memory_kind(row.number(own + 2, -1));
        const MemoryKind to = memory_kind(row.number(own + 3, -1));
        const bool migrates = copy.kind == SpanKind::migration;
        const std::string name = migrates
                                     ? fmt::format("Migration {}", copy.name)
                                     : fmt::format("Memcpy {} ({} -> {})", copy.name, from.name, to.name);
        Span span{.name = name, .bytes = bytes_in(row, own), .category = "gpu_memcpy", .kind = copy.kind};
        if (migrates) span.pages = HostPages::managed;
        if (copy.kind == SpanKind::copy)
          span.pages = copy.lane == LaneKind::copy_to_device ? from.pages : to.pages;
        add_on_gpu(row, copy.lane, span);
      });
}

void Importer::read_fills_and_graphs() {
  for_each_on_gpu("CUPTI_ACTIVITY_KIND_MEMSET", {"bytes"}, [&](const Row& row) {
    add_on_gpu(
        row, LaneKind::other,
        {.name = "Memset", .bytes = bytes_in(row, own), .category = "gpu_memset", .kind = SpanKind::fill});
  });
  bool has_graphs = false;
  for_each_on_gpu("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", {}, [&](const Row& row) {
    has_graphs = true;
    add_on_gpu(row, LaneKind::other, {.name = "CUDA graph", .category = "graph"});
  });
  if (has_graphs) {
    trace_.info().notes.emplace_back(
        "CUDA graphs were traced whole, so their kernels and copies are not counted. To see them, record "
        "with `nsys profile --cuda-graph-trace=node`.");
  }
}

void Importer::read_page_faults() {
  for_each_on_gpu("CUDA_UM_GPU_PAGE_FAULT_EVENTS", {}, [&](const Row& row) {
    add_on_gpu(row, LaneKind::other,
               {.name = "Page fault",
                .category = "page_fault",
                .kind = SpanKind::migration,
                .pages = HostPages::managed});
  });
}

void Importer::read_waits() {
  // The stream that each event was recorded on, by rank, event and the call's correlation.
  std::map<std::array<std::int64_t, 3>, std::int64_t> records;
  for_each_on_gpu("CUPTI_ACTIVITY_KIND_CUDA_EVENT", {"eventId"}, [&](const Row& row) {
    records[{rank_of(row.number(process)), row.number(own), row.number(correlation)}] = id_in(row, stream);
  });
  for_each_on_gpu("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", {"eventId"}, [&](const Row& row) {
    using Kind = Synchronization::Kind;
    Synchronization wait{.rank = rank_of(row.number(process)),
                         .device = device_in(row),
                         .call = row.number(correlation),
                         .stream = id_in(row, stream)};
    // The numbers of `syncType` differ between releases. What a row names does not.
    const std::int64_t event = id_in(row, own);
    if (event < 0) {
      wait.kind = wait.stream < 0 ? Kind::host_on_device : Kind::host_on_stream;
    } else {
      wait.kind = wait.stream < 0 ? Kind::host_on_event : Kind::stream_on_event;
      auto latest = records.lower_bound({wait.rank, event, wait.call});
      if (latest != records.begin() && (--latest)->first[0] == wait.rank && latest->first[1] == event) {
        wait.event_record = latest->first[2];
        wait.event_stream = latest->second;
      }
    }
    trace_.add_synchronization(wait);
  });
}

}  // namespace spillcast::nsight
