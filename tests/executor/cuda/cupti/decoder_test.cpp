#include "executor/cuda/cupti/decoder.hpp"

#include <cupti_driver_cbid.h>
#include <gmock/gmock.h>

#include "executor/cuda/record/timeline.hpp"
#include "tests/cuda_double/cupti/records.hpp"

namespace spillcast::cupti {
namespace {

using cuda_double::MemoryKind;
using cuda_double::RecordBuffer;
using cuda_double::Report;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using enum Report::Kind;

/// The real library walks the buffers.
Activities decoded(std::vector<RecordBuffer> buffers) {
  const Library library;
  EXPECT_EQ(library.problem(), "");
  std::vector<Activities> parts(buffers.size());
  for (std::size_t i = 0; i < buffers.size(); ++i) parts[i] = decode(library, buffers[i].bytes);
  return join(std::move(parts));
}

RecordBuffer buffer_of(const std::vector<Report>& reports) {
  RecordBuffer buffer;
  for (const Report& report : reports) buffer.add_report(report, 42);
  return buffer;
}

TEST(CuptiDecoder, JoinsRecordsThatArriveOutOfOrder) {
  const Activities got =
      decoded({buffer_of({{copy, "", 8, 300, 450, 3, 0, 4096, MemoryKind::pinned},
                          {kernel, "_Z5scalePfi", 7, 200, 260, 2}}),
               buffer_of({{call, "cudaMemcpyAsync", 8, 130, 140}, {call, "cudaLaunchKernel", 7, 100, 120}})
                   .add_external_id(7, 0x1'0000'0005, external_kind)
                   .add_external_id(8, 99, CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0)});
  ASSERT_EQ(got.all.size(), 4U);
  EXPECT_EQ(got.name_of(got.all[0]), "cudaLaunchKernel");
  EXPECT_EQ(got.all[0].thread, 42U);
  const Activity& launched = got.all[1];
  EXPECT_EQ(got.name_of(launched), "scale(float*, int)");
  EXPECT_EQ(std::tuple(launched.kind, launched.start, launched.end, launched.stream),
            std::tuple(Kind::kernel, 200, 260, 2U));
  EXPECT_EQ(launched.external_id, 0x1'0000'0005U);
  const Activity& copied = got.all[3];
  EXPECT_EQ(std::tuple(copied.bytes, copied.direction, copied.from, copied.to),
            std::tuple(4096, Direction::to_device, Memory::pinned, Memory::device));
  EXPECT_FALSE(copied.external_id) << "the id is another tool's";
  EXPECT_THAT(got.repairs, IsEmpty());
}

TEST(CuptiDecoder, ReadsPeerCopiesMemsetsAndDriverCalls) {
  CUpti_ActivityMemcpyPtoP4 peer{CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP};
  peer.bytes = 77;
  peer.start = peer.end = 5;
  peer.deviceId = 1;
  peer.correlationId = 1;
  const CUpti_ActivityAPI driver{
      CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2, 8, 9, 0, 0, 3};
  const Activities got = decoded({buffer_of({{fill, "", 2, 6, 7, 4, 0, 64}}).add(peer).add(driver)});
  ASSERT_EQ(got.all.size(), 3U);
  EXPECT_EQ(std::tuple(got.all[0].direction, got.all[0].bytes, got.all[0].device),
            std::tuple(Direction::between_devices, 77, 1U));
  EXPECT_EQ(std::tuple(got.all[1].kind, got.all[1].bytes, got.all[1].to),
            std::tuple(Kind::memset, 64, Memory::device));
  EXPECT_EQ(got.name_of(got.all[2]), "cuMemcpyHtoD");
}

TEST(CuptiDecoder, PairsTheHalvesOfRanges) {
  RecordBuffer ends;
  ends.add_marker(CUPTI_ACTIVITY_FLAG_MARKER_END, 1, 50, nullptr)
      .add_marker(CUPTI_ACTIVITY_FLAG_MARKER_END, 9, 90, nullptr);
  RecordBuffer starts;
  starts.add_marker(CUPTI_ACTIVITY_FLAG_MARKER_START, 1, 10, "layer 0")
      .add_marker(CUPTI_ACTIVITY_FLAG_MARKER_START, 2, 20, "open")
      .add_marker(CUPTI_ACTIVITY_FLAG_MARKER_INSTANTANEOUS, 3, 30, "f")
      .add_external_id(1, 5, external_kind);
  const Activities got = decoded({ends, starts});
  std::vector<std::tuple<std::string, std::int64_t, std::int64_t>> ranges;
  for (const Activity& range : got.all) {
    ranges.emplace_back(got.name_of(range), range.start, range.end);
    EXPECT_FALSE(range.external_id) << "a range's id is no correlation id";
  }
  EXPECT_THAT(ranges, ElementsAre(std::tuple("layer 0", 10, 50), std::tuple("open", 20, 90),
                                  std::tuple("f", 30, 30)));
  EXPECT_THAT(got.repairs,
              ElementsAre(Pair("NVTX ranges with no start", 1), Pair("unclosed NVTX ranges", 1)));
}

TEST(CuptiDecoder, CountsWhatIsWrong) {
  RecordBuffer buffer = buffer_of(
      {{call, "cudaLaunchKernel", 1, 100, 110}, {kernel, "early", 1, 90, 95}, {kernel, "untimed", 2}});
  buffer.add(cuda_double::KernelRecord{CUPTI_ACTIVITY_KIND_INVALID});
  const Activities got = decoded({buffer, {}});
  EXPECT_EQ(got.all.size(), 2U);
  EXPECT_THAT(got.repairs, ElementsAre(Pair("GPU work that seems to start before its launch", 1),
                                       Pair("buffers cut short by an unfinished record", 1),
                                       Pair("records with unknown times", 1)));
}

TEST(CuptiTimeline, NamesWhatEachWaitWasFor) {
  // Stream 1 copies twice; stream 2 waits for the first copy only, and the host for stream 2.
  std::vector<record::ProcessRecording> processes(1);
  processes[0].process = 5;
  processes[0].activities =
      decoded({buffer_of({{call, "cudaMemcpyAsync", 1, 1000, 1010},
                          {copy, "", 1, 1020, 1100, 1, 0, 64, MemoryKind::pinned},
                          {Report::Kind::record, "", 2, 0, 0, 1, 9},
                          {copy, "", 3, 1100, 1120, 1, 0, 8, MemoryKind::pageable},
                          {wait_event, "", 4, 1030, 1031, 2, 9},
                          {kernel, "k", 5, 1100, 1200, 2},
                          {copy, "", 6, 1200, 1250, 2, 0, 4, MemoryKind::device, MemoryKind::pinned},
                          {call, "cudaStreamSynchronize", 7, 1040, 1260},
                          {sync_stream, "", 7, 1041, 1259, 2}})});
  const Trace trace = record::to_trace(processes);

  std::vector<std::string> lanes;
  for (const Lane& lane : trace.lanes())
    lanes.push_back(lane.group + "/" + lane.name + "/" + std::string(name_of(lane.kind)));
  EXPECT_THAT(lanes, ElementsAre("process 5/thread 42/host_thread", "GPU 0/stream 1 to GPU/copy_to_device",
                                 "GPU 0/stream 2/compute", "GPU 0/stream 2 to host/copy_to_host"));
  using Wait = Synchronization;
  EXPECT_THAT(trace.synchronizations(),
              ElementsAre(Wait{.kind = Wait::Kind::stream_on_event,
                               .call = 4,
                               .stream = 2,
                               .event_record = 2,
                               .event_stream = 1},
                          Wait{.kind = Wait::Kind::host_on_stream, .call = 7, .stream = 2}));
  EXPECT_EQ(trace.extent(), (Interval{0, 260}));
}

}  // namespace
}  // namespace spillcast::cupti
