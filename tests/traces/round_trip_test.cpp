#include <gmock/gmock.h>

#include "base/files.hpp"
#include "base/value.hpp"
#include "tests/support/paths.hpp"
#include "traces/chrome/microseconds.hpp"
#include "traces/trace_file.hpp"

namespace spillcast {
namespace {

using ::testing::HasSubstr;

/// Uses every field, with awkward texts, times and overlaps.
Trace full_trace() {
  Trace trace;
  trace.info() = {"a \"title\"\n", TraceOrigin::measured, "<b>cpu</b>", {"one", "two"}, {{"lost", 3}}, true};
  const LaneId compute = trace.add_lane({"Compute", "GPU 0", LaneKind::compute, 1e12, 1.65e14});
  const LaneId disk = trace.add_lane({"Read", "Disk", LaneKind::disk_read, 3e9});
  trace.add_lane({"Compute", "GPU 0", LaneKind::host_thread});
  const TraceStep step{"decode", 3, -1, "a/b \"c\"", 2};
  const SpanId work = trace.add_span({2001, 999, compute, "é\\\t", Role::kv, 0, 0.1 + 0.2, "matmul", step});
  const SpanId read = trace.add_span({-1500, 3000, disk, "read", Role::weight, (Bytes{1} << 55) + 1});
  const SpanId crossing = trace.add_span({1000, 1001, disk, "read"});
  const SpanId empty = trace.add_span({2001, 0, compute, ""});
  trace.add_span({1'712'195'498'123'456'789, 1, compute, "late"});
  trace.info().gpus = {{3, 1, "Tesla T4"}};
  const LaneId stream = trace.add_lane({"stream 7", "GPU 1", LaneKind::copy_to_host, 0, 0, 3, 1, 7});
  trace.add_span({.lane = stream, .kind = SpanKind::copy, .pages = HostPages::pageable, .correlation = 41});
  trace.add_synchronization({Synchronization::Kind::stream_on_event, 3, 1, 43, 8, 42, 7});
  trace.add_flow(crossing, work);
  trace.add_flow(read, empty);
  trace.add_flow(read, work);
  trace.add_counter({"Memory", "GPU 0", 24e9, {{0, 1}, {1001, 2.5}}});
  trace.add_counter({"Memory", "GPU 0", 0, {{5, 7}}});
  trace.add_counter({"Unused", "Host"});
  return trace;
}

void expect_same(const Trace& a, const Trace& b) {
  EXPECT_TRUE(a.info() == b.info());
  EXPECT_TRUE(a.lanes() == b.lanes());
  EXPECT_TRUE(a.flows() == b.flows());
  EXPECT_TRUE(a.synchronizations() == b.synchronizations());
  EXPECT_TRUE(a.counters() == b.counters());
  ASSERT_EQ(a.span_count(), b.span_count());
  for (SpanId id = 0; id < a.span_count(); ++id) ASSERT_TRUE(a.span(id) == b.span(id)) << "span " << id;
}

TEST(TraceFile, KeepsEverything) {
  const TemporaryFolder folder;
  write_trace(full_trace(), folder.path("t.json"));
  expect_same(read_trace(folder.path("t.json")), full_trace());
}

TEST(TraceFile, KeepsATraceLargerThanItsBuffers) {
  Trace trace = full_trace();
  for (int index = 0; index < 3000; ++index) {
    const std::string name = std::string(index % 97, '\\') + "\"}]";
    trace.add_flow(index, trace.add_span({index * 7, index % 11, index % 2, name}));
  }
  const TemporaryFolder folder;
  write_trace(trace, folder.path("t.json"));
  expect_same(read_trace(folder.path("t.json")), trace);
}

TEST(TraceFile, IsPlainChromeJson) {
  const TemporaryFolder folder;
  write_trace(full_trace(), folder.path("t.json"));
  const std::string text = read_file(folder.path("t.json"), mib);
  EXPECT_NE(parse_json(text, "t.json").find("traceEvents"), nullptr);
  EXPECT_THAT(text,
              HasSubstr(R"("ts":2.001,"dur":0.999,"args":{"role":"kv","step":"decode/3/-1/a/b \"c\"/2")"));
  EXPECT_THAT(text, HasSubstr(R"("ts":1712195498123456.789,"dur":0.001)"));
  // The two reads cross, which one thread could not show.
  EXPECT_THAT(text, HasSubstr(R"x("args":{"name":"Read (2)"})x"));
}

TEST(TraceFile, BindsFlowsByTimeOnceSpansWereFilteredOut) {
  Trace trace;
  const LaneId lane = trace.add_lane({"lane"});
  trace.add_span({0, 10, lane, "unwanted"});
  const SpanId first = trace.add_span({10, 10, lane, "first"});
  trace.add_flow(first, trace.add_span({20, 10, lane, "second"}));
  const TemporaryFolder folder;
  write_trace(trace, folder.path("t.json"));
  std::string kept;
  const std::string text = read_file(folder.path("t.json"), mib);
  for (const std::string_view line : split(text, '\n')) {
    if (line.find("unwanted") == std::string_view::npos) kept += line;
  }
  EXPECT_TRUE(read_trace(folder.write("t.json", kept)).flows() == (std::vector<Flow>{{0, 1}}));
}

TEST(Trace, ACopyOwnsItsTexts) {
  Trace copy;
  {
    const Trace original = full_trace();
    copy = original;
  }
  expect_same(copy, full_trace());
  EXPECT_EQ(copy.labels().size(), 6U);
  EXPECT_EQ(copy.extent(), (Interval{-1500, 1'712'195'498'123'456'790}));
}

TEST(Trace, ASampleReplacesOneAtTheSameTime) {
  Trace trace;
  const CounterId counter = trace.add_counter({"Memory"});
  trace.add_sample(counter, 5, 1);
  trace.add_sample(counter, 5, 2);
  EXPECT_TRUE(trace.counters()[counter].samples == (std::vector<CounterSample>{{5, 2}}));
  EXPECT_THROW(trace.add_sample(counter, 4, 0), std::invalid_argument);
}

TEST(Trace, StepIdsReadAsTheyAreWritten) {
  EXPECT_EQ(format_step({"decode", 3, 5, "ffn_up", 0}), "decode/3/5/ffn_up/0");
  EXPECT_TRUE(parse_step("decode/3/5/ffn_up/0") == (TraceStep{"decode", 3, 5, "ffn_up", 0}));
  for (const char* text : {"", "7", "/1/2/a/3", "p/1/2/3", "p/x/2/a/3", "p/1/2/a/", "p/1/99999999999/a/3"}) {
    EXPECT_FALSE(parse_step(text)) << text;
  }
}

TEST(Microseconds, AreExact) {
  EXPECT_EQ(parse_microseconds("1712195498123456.789"), 1'712'195'498'123'456'789);
  EXPECT_EQ(parse_microseconds("-1.5"), -1500);
  EXPECT_EQ(parse_microseconds("0.99951"), 1000);
  EXPECT_EQ(parse_microseconds("1.25e3"), 1'250'000);
  for (const char* text : {"", "-", "null", "1x", "1e99", "99999999999999999999"}) {
    EXPECT_FALSE(parse_microseconds(text)) << text;
  }
}

}  // namespace
}  // namespace spillcast
