#include "profiler/fit_trace.hpp"
#include "sim/machine/build_machine.hpp"
#include "sim/scenario/scenario.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

constexpr std::string_view header = "format = 'spillcast-profile'\nversion = 1\n";

TEST(Profile, TimesLieOnLinesBetweenSamplesAndGrowInProportionPastThem) {
  const MeasuredKernels kernels{{{"t", {{1, 100, 2}, {1, 300, 4}, {5, 100, 6}, {5, 300, 16}}}}};
  const auto seconds = [&](double rows, double size, double count = 1) {
    return kernels.apply({}, {"t", rows, size, count}, OperationKind::matmul, 1).seconds;
  };
  EXPECT_DOUBLE_EQ(seconds(1, 200), 3);
  EXPECT_DOUBLE_EQ(seconds(3, 200), 7);  // halfway between 3 and 11
  EXPECT_DOUBLE_EQ(seconds(1, 50), 1.5);
  EXPECT_DOUBLE_EQ(seconds(10, 600, 2), 2 * 2 * 2 * 16);
  EXPECT_DOUBLE_EQ(kernels.apply({.seconds = 9}, {"absent"}, OperationKind::matmul, 1).seconds, 9);
}

TEST(Profile, ItsFiguresReplaceTheDefaultsButNotTheScenariosOwn) {
  Profile written{.description = "a \"box\"", .costs = {{Cost::disk_latency, 50e-6}}, .threads = 3};
  set_rate(written, "disk_read", 2e9);
  set_rate(written, "disk_write", 1e9);
  written.cpu_kernels.tables["add"] = {{1, 768, 2e-6}};
  const TemporaryFolder folder;
  folder.write("box.toml", to_toml(written));
  const std::string scenario =
      folder.write("job.toml", "model = 'gpt2'\n[machine]\nprofile = 'box.toml'\ndisk_write = '5 GB/s'");
  const Machine machine = build_machine(read_scenario(scenario, {}).machine).machine;
  EXPECT_DOUBLE_EQ(machine.disk.read_bytes_per_s, 2e9);
  EXPECT_DOUBLE_EQ(machine.disk.write_bytes_per_s, 5e9);
  EXPECT_DOUBLE_EQ(machine.disk.latency_s, 50e-6);
  EXPECT_EQ(to_toml(*machine.profile), to_toml(written));
}

TEST(Profile, AFaultyOneIsRefusedWithItsPlace) {
  const TemporaryFolder folder;
  const auto error_in = [&](const std::string& text) {
    return error_of([&] { read_profile(folder.write("p.toml", text)); });
  };
  EXPECT_THAT(error_in("[machine]"), HasSubstr("not a profile"));
  EXPECT_THAT(error_in("format = 'spillcast-profile'\nversion = 2"), HasSubstr("Upgrade"));
  EXPECT_THAT(error_in(std::string(header) + "[costs]\ncpu_read = '0 GB/s'"),
              HasSubstr("line 4, costs.cpu_read"));
  EXPECT_THAT(error_in(std::string(header) + "[cpu_kernels]\nadd = [[1, 8, -2]]"), HasSubstr("out of range"));
  EXPECT_THAT(error_in(std::string(header) + "[cots]"), HasSubstr("Did you mean costs"));
}

TEST(FitTrace, ItFindsTheRatesThatMadeTheTrace) {
  // Reads take 100 us and 2 GB/s. Products take 1 ns for each 10 bytes and 1 ns for each 50 flops.
  Trace trace;
  const LaneId disk = trace.add_lane({"disk", "Host", LaneKind::disk_read});
  const LaneId cpu = trace.add_lane({"cpu", "Host", LaneKind::cpu_compute});
  for (const Bytes bytes : {10'000, 1'000'000, 8'000'000}) {
    trace.add_span({.duration = 100'000 + bytes / 2, .lane = disk, .bytes = bytes, .category = "copy"});
    for (const Bytes flops : {bytes, 100 * bytes}) {
      trace.add_span({.duration = bytes / 10 + flops / 50,
                      .lane = cpu,
                      .bytes = bytes,
                      .flops = static_cast<double>(flops),
                      .category = "matmul"});
    }
  }
  Profile profile;
  fit_to_trace(trace, profile, "t");
  EXPECT_EQ(profile.machine.find("disk_read")->text(), "2 GB/s");
  EXPECT_NEAR(profile.costs[Cost::disk_latency], 100e-6, 1e-7);
  EXPECT_NEAR(profile.cpu_kernels.lines["matmul"].seconds_per_byte, 1e-10, 1e-13);
  EXPECT_NEAR(profile.cpu_kernels.lines["matmul"].seconds_per_flop, 2e-11, 1e-14);
  EXPECT_THAT(error_of([&] { fit_to_trace({}, profile, "t"); }), HasSubstr("no copies or kernels"));
}

TEST(FitTrace, ARecordingGivesTheLinksRatesByKindOfMemory) {
  Trace trace;
  trace.info().device = "NVIDIA GeForce RTX 4090";
  const LaneId in = trace.add_lane({"in", "GPU 0", LaneKind::copy_to_device});
  const LaneId out = trace.add_lane({"out", "GPU 0", LaneKind::copy_to_host});
  const auto copy = [&](LaneId lane, Bytes bytes, Nanoseconds time, HostPages pages) {
    trace.add_span({.duration = time, .lane = lane, .bytes = bytes, .kind = SpanKind::copy, .pages = pages});
  };
  copy(out, 8, 1000, HostPages::pinned);
  Profile profile;
  EXPECT_THAT(error_of([&] { fit_to_trace(trace, profile, "t"); }), HasSubstr("no copy of 1 MiB or more"));

  // Most pinned bytes move at 20 GB/s; one copy shared the link.
  copy(in, 40'000'000, 2'000'000, HostPages::pinned);
  copy(in, 20'000'000, 4'000'000, HostPages::pinned);
  copy(in, 90'000'000, 10'000'000, HostPages::pageable);
  fit_to_trace(trace, profile, "t");
  EXPECT_EQ(profile.machine.find("link_h2d")->text(), "20 GB/s");
  EXPECT_EQ(profile.machine.find("link_d2h"), nullptr);
  EXPECT_EQ(profile.machine.find("gpu")->text(), "rtx-4090");
  EXPECT_DOUBLE_EQ(profile.costs[Cost::pageable_h2d], 9e9);
}

}  // namespace
}  // namespace spillcast
