#include <fmt/format.h>
#include <sqlite3.h>

#include <filesystem>

#include "base/files.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"
#include "traces/trace_file.hpp"

namespace spillcast {
namespace {

using ::testing::ElementsAre;
using Repairs = std::map<std::string, std::int64_t>;
using Wait = Synchronization;

/// "group/lane kind pages name bytes #correlation"
std::vector<std::string> placed_spans(const Trace& trace) {
  std::vector<std::string> spans;
  spans.reserve(trace.span_count());
  for (SpanId id = 0; id < trace.span_count(); ++id) {
    const Span span = trace.span(id);
    const Lane& lane = trace.lane(span.lane);
    spans.push_back(fmt::format("{}/{} {} {} {} {} #{}", lane.group, lane.name, name_of(span.kind),
                                name_of(span.pages), span.name, span.bytes, span.correlation));
  }
  return spans;
}

class Recordings : public ::testing::Test {
 protected:
  Trace read(std::string_view json) const { return read_trace(folder.write("t.json", json)); }

  std::string database(const std::string& name, const std::string& sql) const {
    sqlite3* file = nullptr;
    sqlite3_open(folder.path(name).c_str(), &file);
    EXPECT_EQ(sqlite3_exec(file, ("PRAGMA synchronous = OFF;" + sql).c_str(), nullptr, nullptr, nullptr),
              SQLITE_OK)
        << sqlite3_errmsg(file);
    sqlite3_close(file);
    return folder.path(name);
  }

  TemporaryFolder folder;
};

TEST_F(Recordings, PyTorchsEventsGetTheirMeaning) {
  const Trace trace = read(R"json({"traceEvents":[
    {"ph":"X","cat":"Trace","name":"PyTorch Profiler (0)","pid":"Spans","ts":0,"dur":99},
    {"ph":"X","cat":"user_annotation","name":"step","pid":9,"tid":9,"ts":0,"dur":50},
    {"ph":"X","cat":"cuda_runtime","name":"cudaMemcpy","pid":9,"tid":9,"ts":1,"dur":5,"args":{"correlation":4}},
    {"ph":"s","cat":"ac2g","id":4,"pid":9,"tid":9,"ts":1},
    {"ph":"X","cat":"gpu_memcpy","name":"Memcpy DtoH (Device -> Pinned)","pid":2,"tid":7,"ts":2,"dur":3,
     "args":{"device":2,"stream":7,"correlation":4,"bytes":64}},
    {"ph":"X","cat":"gpu_memcpy","name":"Memcpy DtoD (Device -> Device)","pid":2,"tid":7,"ts":5,"dur":0},
    {"ph":"X","cat":"kernel","name":"ncclDevKernel_AllReduce","ts":6,"dur":3,"args":{"device":2,"stream":8}},
    {"ph":"X","cat":"cuda_sync","name":"Stream Wait Event","pid":2,"tid":8,"ts":6,"dur":1,
     "args":{"stream":8,"correlation":6,"wait_on_stream":7,"wait_on_cuda_event_record_corr_id":5}},
    {"ph":"X","cat":"cuda_sync","name":"Context Sync","pid":2,"ts":7,"dur":1,"args":{"stream":4294967295,"correlation":7}},
    {"ph":"i","name":"[memory]","ts":3,"args":{"Device Id":2,"Total Allocated":512}}],
    "distributedInfo":{"rank":5},"deviceProperties":[{"id":0,"name":"idle"},{"id":2,"name":"Tesla T4"}]})json");
  EXPECT_THAT(placed_spans(trace),
              ElementsAre("process 9/thread 9 range unknown step 0 #0",
                          "process 9/thread 9 driver_call unknown cudaMemcpy 0 #4",
                          "GPU 2/stream 7 to host copy pinned Memcpy DtoH (Device -> Pinned) 64 #4",
                          "GPU 2/stream 7 other device_copy unknown Memcpy DtoD (Device -> Device) 0 #0",
                          "GPU 2/stream 8 communication unknown ncclDevKernel_AllReduce 0 #0"));
  EXPECT_EQ(trace.kind_of(1), LaneKind::host_thread);
  EXPECT_TRUE(trace.lane(1) == (Lane{"stream 7 to host", "GPU 2", LaneKind::copy_to_host, 0, 0, 5, 2, 7}));
  EXPECT_TRUE(trace.synchronizations() == (std::vector<Wait>{{Wait::Kind::stream_on_event, 5, 2, 6, 8, 5, 7},
                                                             {Wait::Kind::host_on_device, 5, 2, 7}}));
  EXPECT_TRUE(trace.info().gpus == (std::vector<TracedGpu>{{5, 2, "Tesla T4"}}));
  EXPECT_TRUE(trace.counters() == (std::vector<Counter>{{"GPU 2 memory", "GPU 2", 0, {{3000, 512}}}}));
  EXPECT_EQ(trace.info().repairs, Repairs{});
}

TEST_F(Recordings, OldPyTorchHasOtherWordsAndOtherProgramsKeepTheirs) {
  const Trace trace = read(R"json([
    {"ph":"X","cat":"Operator","name":"ProfilerStep#3","pid":9,"tid":"9","ts":"0","dur":"9"},
    {"ph":"X","cat":"Memcpy","name":"Memcpy HtoD (Pageable -> Device)","pid":1,"tid":"stream 7","ts":1,"dur":1,
     "args":{"correlation":3,"bytes":8}},
    {"ph":"X","cat":"kernel","name":"sys_read","pid":1,"tid":1,"ts":1,"dur":1}])json");
  EXPECT_THAT(placed_spans(trace),
              ElementsAre("process 9/thread 9 range unknown ProfilerStep#3 0 #0",
                          "GPU 1/stream 7 to GPU copy pageable Memcpy HtoD (Pageable -> Device) 8 #3",
                          "process 1/thread 1 other unknown sys_read 0 #0"));
}

TEST_F(Recordings, DamageInALongTraceCostsOnlyItsOwnEvent) {
  const std::string good = R"({"ph":"X","name":"},{","ts":1,"dur":1,"args":{"a":[{"b":1},{"c":2}]}},)";
  std::string json = "[";
  for (int index = 0; index < 6000; ++index) {
    json += good;
    if (index == 1000) json += R"({"ph" "X"},)";
    if (index == 3000) json += "{\"ph\":\"X\",\"name\":\"\x01\xff\",\"ts\":1,\"dur\":1},";
  }
  const Trace trace = read(json + "{}]");
  EXPECT_EQ(trace.span_count(), 6001);
  EXPECT_EQ(trace.info().repairs,
            (Repairs{{"events with invalid text mended", 1}, {"malformed events dropped", 1}}));
  const std::string deep = R"({"args":)" + std::string(70, '[') + std::string(70, ']') + "},";
  EXPECT_THAT(error_of([&] { read('[' + good + deep + good + good + "{}]"); }), HasSubstr("64 levels"));
}

// Processes 1 and 2 are 1 << 24 and 2 << 24.
constexpr const char* export_sql = R"(
  CREATE TABLE StringIds(id, value);
  INSERT INTO StringIds VALUES (1, 'saxpy'), (2, 'cudaMemcpy_v3020'), (3, 'main'), (4, CAST(x'61ff' AS TEXT));
  CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, end, deviceId, streamId, correlationId, globalPid, shortName);
  INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (10, 20, 0, 7, 5, 16777216, 1), (9, 8, 0, 7, 6, 16777216, 1),
    (10, 20, 1, 7, 5, 33554432, 4);
  CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY(start, end, deviceId, streamId, correlationId, globalPid, bytes, copyKind,
    srcKind, dstKind);
  INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1, 5, 0, 7, 4, 16777216, 64, 1, 0, 2),
    (11, 12, 0, 0, NULL, 16777216, 4096, 11, NULL, NULL);
  CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, end, eventClass, globalTid, correlationId, nameId);
  INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (0, 6, 67, 16777219, 4, 2), (0, 6, 0, 16777219, 4, 2);
  CREATE TABLE NVTX_EVENTS(start, end, eventType, text, globalTid);
  INSERT INTO NVTX_EVENTS VALUES (0, 7, 59, 'aten::to, op_id = 3', 16777219), (0, NULL, 34, 'mark', 16777219);
  CREATE TABLE ThreadNames(nameId, globalTid);
  INSERT INTO ThreadNames VALUES (3, 16777219);
  CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT(streamId, correlationId, globalPid, eventId);
  INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (7, 6, 16777216, 1), (8, 7, 16777216, 1), (9, 11, 16777216, 1);
  CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION(deviceId, streamId, correlationId, globalPid, eventId);
  INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (0, 9, 10, 16777216, 1), (0, 7, 12, 16777216, 4294967295);
  CREATE TABLE TARGET_INFO_GPU(id, name);
  INSERT INTO TARGET_INFO_GPU VALUES (0, 'first'), (1, 'second');
  CREATE TABLE TARGET_INFO_CUDA_DEVICE(gpuId, cudaId, pid);
  INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1, 0, 1), (0, 1, 2);)";

TEST_F(Recordings, AnNsightExportOpensWhateverItsNameAndColumns) {
  const Trace trace = read_trace(database("a b?%.json", export_sql));
  EXPECT_THAT(placed_spans(trace),
              ElementsAre("rank 0 GPU 0/stream 7 kernel unknown saxpy 0 #5",
                          "rank 1 GPU 1/stream 7 kernel unknown a\xef\xbf\xbd 0 #5",
                          "rank 0 GPU 0/stream 7 to GPU copy pageable Memcpy HtoD (Pageable -> Device) 64 #4",
                          "rank 0 GPU 0/managed memory to GPU migration managed Migration HtoD 4096 #0",
                          "rank 0 process 1/thread 3 (main) driver_call unknown cudaMemcpy 0 #4",
                          "rank 0 process 1/thread 3 (main) operation unknown aten::to 0 #0"));
  EXPECT_TRUE(trace.synchronizations() == (std::vector<Wait>{{Wait::Kind::stream_on_event, 0, 0, 10, 9, 7, 8},
                                                             {Wait::Kind::host_on_stream, 0, 0, 12, 7}}));
  EXPECT_TRUE(trace.info().gpus == (std::vector<TracedGpu>{{0, 0, "second"}, {1, 1, "first"}}));
  EXPECT_EQ(trace.info().repairs,
            (Repairs{{"events with invalid text mended", 1}, {"spans with no end dropped", 1}}));
}

TEST_F(Recordings, NsightFilesThatDoNotOpenSayWhatToDo) {
  const auto refusal = [](const std::string& path) { return error_of([&] { read_trace(path); }); };
  EXPECT_THAT(refusal(database("other.db", "CREATE TABLE t(x);")), HasSubstr("no export of Nsight"));
  EXPECT_THAT(refusal(database("idle.db", "CREATE TABLE StringIds(id, value);")), HasSubstr("--trace=cuda"));
  const std::string whole = read_file(database("whole.db", export_sql), mib);
  EXPECT_THAT(refusal(folder.write("cut.db", whole.substr(0, 5000))), HasSubstr("damaged or cut short"));
  EXPECT_THAT(refusal(folder.write("my run.nsys-rep", "x")),
              HasSubstr("nsys export --type sqlite --output '" + folder.path("my run.sqlite") + "' '"));
  EXPECT_THAT(error_of([&] { read_trace(folder.path("whole.db"), [](double) { return false; }); },
                       ErrorKind::cancelled),
              HasSubstr("cancelled"));
}

TEST_F(Recordings, AFolderIsItsRanksOnOneClock) {
  const auto rank_file = [&](const std::string& name, const std::string& properties) {
    folder.write(name, '{' + properties + R"("traceEvents":[
      {"ph":"X","cat":"kernel","name":")" +
                           name + R"(","ts":1,"dur":1,"args":{"device":0,"stream":7}}]})");
  };
  rank_file("a.json", R"("distributedInfo":{"rank":3},"baseTimeNanoseconds":5000,)");
  rank_file("b10.json", "");
  rank_file("b2.json", R"("baseTimeNanoseconds":7000,)");
  folder.write("README.md", "words");
  const Trace trace = read_trace(folder.path());
  EXPECT_THAT(placed_spans(trace), ElementsAre("rank 3 GPU 0/stream 7 kernel unknown a.json 0 #0",
                                               "rank 0 GPU 0/stream 7 kernel unknown b2.json 0 #0",
                                               "rank 4 GPU 0/stream 7 kernel unknown b10.json 0 #0"));
  EXPECT_EQ(trace.start(1), 3000);
  EXPECT_EQ(trace.info().repairs, (Repairs{{"files that are no trace skipped", 1}}));
  std::filesystem::create_directory(folder.path("empty"));
  EXPECT_THAT(error_of([&] { read_trace(folder.path("empty")); }), HasSubstr("no trace in it"));
}

TEST_F(Recordings, AFolderKeepsFilesOfSeveralRanksApart) {
  Trace machine;
  for (const std::int32_t rank : {0, 1}) {
    const std::string group = "rank " + std::to_string(rank) + " GPU 0";
    machine.add_span({0, 5, machine.add_lane({.group = group, .rank = rank})});
    machine.add_synchronization({.rank = rank});
  }
  write_trace(machine, folder.path("a.json"));
  write_trace(machine, folder.path("b.json"));
  const Trace trace = read_trace(folder.path());
  for (const std::int32_t rank : {0, 1, 2, 3}) {
    EXPECT_EQ(trace.lanes().at(rank).group, "rank " + std::to_string(rank) + " GPU 0");
    EXPECT_EQ(trace.synchronizations().at(rank).rank, rank);
  }
}

TEST_F(Recordings, TimesTooFarApartToSubtractAreRefused) {
  folder.write("a.json", R"([{"ph":"X","ts":-3e15,"dur":1},{"ph":"X","ts":3e15,"dur":1}])");
  EXPECT_THAT(error_of([&] { read_trace(folder.path("a.json")); }), HasSubstr("126 years"));
}

TEST_F(Recordings, AGzippedExportOfTwoProcessesOpens) {
  REQUIRE_SHARED();
  const Trace trace = read_trace(shared_path("traces/nsys2026_h100_2gpu.sqlite.gz"));
  std::map<std::int32_t, Bytes> copied;
  for (SpanId id = 0; id < trace.span_count(); ++id) {
    if (trace.kind_of(id) == LaneKind::copy_to_device)
      copied[trace.lane(trace.lane_of(id)).rank] += trace.bytes(id);
  }
  EXPECT_EQ(copied, (std::map<std::int32_t, Bytes>{{0, 25'475'253'792}, {1, 25'475'253'792}}));
}

}  // namespace
}  // namespace spillcast
