#include <zlib.h>

#include <algorithm>

#include "base/files.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"
#include "traces/limits.hpp"
#include "traces/trace_file.hpp"

namespace spillcast {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;
using Repairs = std::map<std::string, std::int64_t>;

const std::string one_span = R"({"ph":"X","name":"a","ts":1,"dur":2})";

/// "name start-end", in microseconds.
std::vector<std::string> spans_of(const Trace& trace) {
  std::vector<std::string> spans;
  spans.reserve(trace.span_count());
  for (SpanId id = 0; id < trace.span_count(); ++id) {
    spans.push_back(std::string(trace.label(id).name) + ' ' + std::to_string(trace.start(id) / 1000) + '-' +
                    std::to_string(trace.end(id) / 1000));
  }
  return spans;
}

std::vector<std::string> flows_of(const Trace& trace) {
  std::vector<std::string> flows;
  for (const Flow& flow : trace.flows()) {
    flows.push_back(std::string(trace.label(flow.from).name) + '>' + std::string(trace.label(flow.to).name));
  }
  return flows;
}

class TraceReader : public ::testing::Test {
 protected:
  Trace read(std::string_view bytes) const { return read_trace(folder.write("t.json", bytes)); }
  std::string refusal(std::string_view bytes) const {
    return error_of([&] { read(bytes); });
  }
  static Trace read_shared(const std::string& name) { return read_trace(shared_path("traces/" + name)); }

  std::string zipped(std::string_view bytes) const {
    gzFile file = gzopen(folder.path("zipped").c_str(), "wb");
    gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
    gzclose(file);
    return read_file(folder.path("zipped"), gib);
  }

  TemporaryFolder folder;
};

TEST_F(TraceReader, TakesEveryWayOfSavingAFile) {
  const std::string list = "[\r\n" + one_span + ",{}]";
  std::string utf16 = "\xff\xfe";
  for (const char letter : list) utf16 += {letter, '\0'};
  for (const std::string& bytes :
       {list, "\xef\xbb\xbf" + list, utf16, zipped(list), zipped(list.substr(0, 9)) + zipped(list.substr(9)),
        R"({"n":1,"other":{"traceEvents":["]"]}, "traceEvents" : )" + list + R"(,"after":null})"}) {
    const Trace trace = read(bytes);
    EXPECT_THAT(spans_of(trace), ElementsAre("a 1-3"));
    EXPECT_TRUE(trace.info() == TraceInfo{});
  }
}

TEST_F(TraceReader, PairsEventsThatAreOutOfOrderAndNamesLanesLate) {
  const Trace trace = read(R"([
    {"ph":"E","pid":1,"tid":2,"ts":"9"}, {"ph":"B","name":"inner","pid":1,"tid":2,"ts":2},
    {"ph":"B","name":"outer","pid":1,"tid":2,"ts":1}, {"ph":"E","pid":1,"tid":2,"ts":3},
    {"ph":"E","pid":1,"tid":"stream 7","ts":3}, {"ph":"B","name":"open","pid":1,"tid":3,"ts":3},
    {"ph":"M","name":"thread_name","pid":1,"tid":2,"args":{"name":"main"}},
    {"ph":"M","name":"process_name","pid":1,"args":{"name":"python"}}])");
  EXPECT_THAT(spans_of(trace), ElementsAre("inner 2-3", "outer 1-9"));
  EXPECT_TRUE(trace.lanes() ==
              (std::vector<Lane>{{"main", "python"}, {"stream 7", "python"}, {"thread 3", "python"}}));
  EXPECT_EQ(trace.info().repairs,
            (Repairs{{"ends with no beginning dropped", 1}, {"spans with no end dropped", 1}}));
}

TEST_F(TraceReader, BindsFlowsToTheInnermostSpan) {
  const Trace trace = read(R"([
    {"ph":"X","name":"call","tid":1,"ts":0,"dur":9}, {"ph":"X","name":"launch","tid":1,"ts":2,"dur":2},
    {"ph":"X","name":"kernel","tid":2,"ts":1,"dur":9,"bind_id":"0x1","flow_out":true},
    {"ph":"X","name":"next","tid":3,"ts":20,"dur":1,"bind_id":"0x1","flow_in":true},
    {"ph":"f","bp":"e","id":1,"tid":2,"ts":1}, {"ph":"s","id":1,"tid":1,"ts":3},
    {"ph":"s","id":2,"tid":1,"ts":5}, {"ph":"f","id":2,"tid":3,"ts":6}, {"ph":"s","id":3,"tid":1,"ts":5}])");
  EXPECT_THAT(flows_of(trace), UnorderedElementsAre("launch>kernel", "call>next", "kernel>next"));
  EXPECT_EQ(trace.info().repairs, (Repairs{{"flows with a loose end dropped", 1}}));
}

TEST_F(TraceReader, MendsTextAndDropsWhatItCannotRead) {
  const Trace trace = read(
      "[{\"ph\":\"X\",\"name\":\"a\x01\xff C:\\Users é\",\"ts\":1,\"dur\":1,\"args\":{\"x\":NaN}},"
      R"({"ph" "X"}, 7, {"ph":"X","ts":1,"dur":-1}, {"ph":"X","dur":1},)" +
      one_span + "] x");
  EXPECT_THAT(spans_of(trace), ElementsAre("a\x01\xef\xbf\xbd C:\\Users é 1-2", "a 1-3"));
  EXPECT_EQ(trace.info().repairs, (Repairs{{"events with invalid text mended", 1},
                                           {"malformed events dropped", 2},
                                           {"spans with no end dropped", 1},
                                           {"events with no phase or time dropped", 1},
                                           {"text after the trace ignored", 1}}));
}

TEST_F(TraceReader, OpensAFileCutAnywhereAfterItsFirstSpan) {
  const std::string head = R"({"traceEvents":[)" + one_span;
  const std::string whole = head + ',' + one_span + R"(],"unit":"ns"})";
  const std::size_t list_end = whole.find(']');
  for (std::size_t size = head.size(); size < whole.size(); ++size) {
    const Trace trace = read(whole.substr(0, size));
    EXPECT_EQ(trace.span_count(), size < list_end ? 1 : 2) << size;
    EXPECT_EQ(trace.info().truncated, size <= list_end) << size;
    EXPECT_EQ(trace.info().repairs.at("missing closing brackets added"), 1) << size;
  }
}

TEST_F(TraceReader, OpensACutGzipFileButNotADamagedOne) {
  std::string list = "[";
  for (int index = 0; index < 500; ++index)
    list += R"({"ph":"X","dur":1,"ts":)" + std::to_string(index * 7919) + "},";
  std::string bytes = zipped(R"({"traceEvents":)" + list + "]}");
  const Trace trace = read(bytes.substr(0, bytes.size() / 2));
  EXPECT_GT(trace.span_count(), 100);
  EXPECT_TRUE(trace.info().truncated);
  bytes[bytes.size() - 6] ^= 1;  // in the checksum
  EXPECT_THAT(refusal(bytes), HasSubstr("gzip data are damaged"));
}

TEST_F(TraceReader, SaysWhyAFileIsNoTrace) {
  EXPECT_THAT(refusal(" \n"), HasSubstr("t.json: the file is empty"));
  EXPECT_THAT(refusal("hello"), HasSubstr("not JSON"));
  EXPECT_THAT(refusal("[model]\nname = 1\n"), HasSubstr("does not hold events"));
  EXPECT_THAT(refusal(R"({"hidden_size":768})"), HasSubstr("no list of traceEvents"));
  EXPECT_THAT(refusal(R"({"traceEvents":[]})"), HasSubstr("has no spans"));
  EXPECT_THAT(refusal(R"({"traceEvents":[{"ph":)"), HasSubstr("cut before its first span"));
  EXPECT_THAT(refusal(R"([{"ph":"M","name":"spillcast","args":{"version":2}}])"), HasSubstr("version"));
  EXPECT_THAT(error_of([&] { read_trace(folder.path("absent")); }), HasSubstr("cannot open"));
}

TEST_F(TraceReader, RefusesWhatIsPastALimit) {
  EXPECT_THAT(refusal(std::string(100, '[')), HasSubstr("byte 1: past the limit of 64 levels"));
  EXPECT_THAT(refusal("[{\"name\":\"" + std::string(max_trace_name_bytes + 1, 'a') + "\"}]"),
              HasSubstr("for a name"));
  EXPECT_THAT(refusal("[{\"" + std::string(max_trace_event_bytes, 'a')), HasSubstr("for one event"));
  std::string bomb;
  const std::string member = zipped(std::string(mib, ' '));
  for (int index = 0; index < 1000; ++index) bomb += member;
  EXPECT_THAT(refusal(bomb), HasSubstr("200 times expansion"));
}

TEST_F(TraceReader, ReportsProgressAndCanBeCancelled) {
  const std::string path = folder.write("t.json", '[' + std::string(mib, ' ') + one_span + ']');
  std::vector<double> shares;
  read_trace(path, [&](double share) {
    shares.push_back(share);
    return true;
  });
  EXPECT_TRUE(std::is_sorted(shares.begin(), shares.end()));
  EXPECT_LT(shares.front(), 0.5);
  EXPECT_EQ(shares.back(), 1);
  EXPECT_THAT(
      error_of([&] { read_trace(path, [](double share) { return share < 0.5; }); }, ErrorKind::cancelled),
      HasSubstr("cancelled"));
}

TEST_F(TraceReader, FindsTheSpansOfOtherProgramsTraces) {
  REQUIRE_SHARED();
  EXPECT_EQ(read_shared("chrome_mixed_phases.json").span_count(), 12);

  const Trace counters = read_shared("chrome_array_counters.json");
  EXPECT_THAT(spans_of(counters), ElementsAre("a 9524-9560", "b 9629-9631"));
  ASSERT_EQ(counters.counters().size(), 2U);
  EXPECT_TRUE(counters.counters()[1] ==
              (Counter{"counter[b]", "process 52", 0, {{9'524'000, 10}, {9'631'000, 0}}}));

  const Trace flows = read_shared("chrome_flows.json");
  EXPECT_EQ(flows.span_count(), 5);
  EXPECT_THAT(flows_of(flows), ElementsAre("SenderA>OtherSlice", "OtherSlice>SomeSlice", "SenderB>Blergh"));

  const Trace async = read_shared("chrome_async.json");
  EXPECT_EQ(async.span_count(), 8);
  EXPECT_EQ(async.info().repairs, (Repairs{{"ends with no beginning dropped", 1},
                                           {"instant events left out", 2},
                                           {"spans with no end dropped", 1}}));

  const Trace unclosed = read_shared("chrome_unclosed_array.json");
  EXPECT_THAT(spans_of(unclosed), UnorderedElementsAre("alpha 0-14", "beta 1-13", "gamma 2-7"));
  EXPECT_EQ(unclosed.info().repairs,
            (Repairs{{"missing closing brackets added", 1}, {"spans with no end dropped", 1}}));
}

TEST_F(TraceReader, OpensAPyTorchTrace) {
  REQUIRE_SHARED();
  const Trace trace = read_shared("a100_alexnet_pageable_htod.json.gz");
  int kernels = 0;
  Bytes copied = 0;
  for (SpanId id = 0; id < trace.span_count(); ++id) {
    kernels += trace.label(id).category == "kernel" ? 1 : 0;
    if (trace.label(id).name.starts_with("Memcpy HtoD")) copied += trace.bytes(id);
  }
  EXPECT_EQ(kernels, 79);
  EXPECT_EQ(copied, 244'403'360);
}

}  // namespace
}  // namespace spillcast
