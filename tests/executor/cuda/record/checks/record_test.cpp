#include <filesystem>
#include <set>

#include "base/text.hpp"
#include "executor/cuda/record/spool.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/program.hpp"
#include "traces/trace_file.hpp"

namespace spillcast {
namespace {

using testing::Contains;
using testing::IsSupersetOf;
using testing::Pair;

class Record : public testing::Test {
 protected:
  /// In the folder, which is also TMPDIR, with $program as the stand-in and the CUPTI double in place.
  Outcome shell(const std::string& line) const {
    return run_shell("cd " + shell_quoted(folder_.path()) +
                     "; export TMPDIR=. program=" + shell_quoted(binary_path("tests/stand_in_program")) +
                     " SPILLCAST_CUPTI=" + shell_quoted(binary_path("tests/libspillcast_cupti_double.so")) +
                     "; " + line);
  }
  Trace trace() const { return read_trace(folder_.path("out.json")); }
  bool left_nothing() const { return std::filesystem::is_empty(folder_.path()); }

  TemporaryFolder folder_;
};

std::multiset<std::string> span_names(const Trace& trace) {
  std::multiset<std::string> names;
  for (SpanId id = 0; id < trace.span_count(); ++id) names.emplace(trace.span(id).name);
  return names;
}

TEST_F(Record, TracesKernelsCopiesWaitsAndRanges) {
  const Outcome outcome = shell("spillcast record -o out.json -- \"$program\"");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "42\n");
  EXPECT_EQ(outcome.err,
            "Recorded 1 kernel, 2 copies and 1 NVTX range. To see them: spillcast view out.json\n");
  const Trace got = trace();
  EXPECT_THAT(span_names(got),
              IsSupersetOf({"step \"1\"", "cudaStreamSynchronize", "Memcpy DtoH (Device -> Pageable)"}));
  EXPECT_FALSE(got.synchronizations().empty());
  EXPECT_THAT(got.info().gpus, testing::ElementsAre(TracedGpu{0, 0, "CUDA test double"}));
  const Value profile = shell("spillcast profile out.json --json").json();
  EXPECT_EQ(profile.find("devices")->items().at(0).find("h2d_copies")->integer(), 1);
  EXPECT_EQ(profile.find("ranges")->items().at(0).find("kernels")->integer(), 1);
  const Value replay = shell("spillcast replay out.json --json").json();
  EXPECT_NEAR(replay.find("replayed_s")->number() / replay.find("measured_s")->number(), 1, 0.01);
  EXPECT_FALSE(got.info().truncated);
  std::filesystem::remove(folder_.path("out.json"));
  EXPECT_TRUE(left_nothing());
}

TEST_F(Record, MergesChildProcessesAndPassesOnTheStatus) {
  // A forked child lacks its parent's other threads, so a leak checker takes what they hold for lost.
  const Outcome outcome =
      shell(R"(export ASAN_OPTIONS=detect_leaks=0; )"
            R"(spillcast record --json -o out.json -- sh -c 'cd /; "$program" fork; "$program" 7')");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.err, "42\n42\n");
  const Value report = outcome.json();
  EXPECT_EQ(report.find("processes")->integer(), 2);
  EXPECT_EQ(report.find("kernels")->integer(), 2);
  EXPECT_EQ(span_names(trace()).count("step \"1\""), 2U);
}

TEST_F(Record, PassesOnASignalAndKeepsWhatWasFlushed) {
  const Outcome outcome = shell(
      "spillcast record -o out.json -- \"$program\" hang & "
      "for try in $(seq 600); do grep -qs doubled_kernel spillcast-record-*/* && break; sleep 0.05; done; "
      "kill -TERM $!; wait $!");
  EXPECT_EQ(outcome.status, 128 + 15);
  EXPECT_THAT(outcome.err, HasSubstr("the last records of process"));
  EXPECT_TRUE(trace().info().truncated);
  EXPECT_THAT(span_names(trace()), Contains("doubled_kernel()"));
}

TEST_F(Record, SaysSoWhenCudaWasNeverUsedAndLeavesArgumentsAlone) {
  const Outcome outcome =
      shell("spillcast record -o out.json -- printf '%s|' '[a,b]' '' -o --help -- ++ 'x y'");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "[a,b]||-o|--help|--|++|x y|");
  EXPECT_THAT(outcome.err, HasSubstr("'printf' never used CUDA"));
  EXPECT_TRUE(left_nothing());
}

TEST_F(Record, TheProgramRunsOnWhenCuptiIsTakenOrMissing) {
  for (const auto& [setting, cause] : {std::pair{"SPILLCAST_CUPTI_DOUBLE=taken", "taken by another tool"},
                                       {"SPILLCAST_CUPTI=/no/such.so", "could not be loaded"}}) {
    const Outcome outcome = shell(std::string(setting) + " spillcast record -o out.json -- \"$program\" 3");
    EXPECT_EQ(outcome.status, 3);
    EXPECT_EQ(outcome.out, "42\n");
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_TRUE(left_nothing());
  }
}

TEST_F(Record, ReportsDroppedRecords) {
  EXPECT_THAT(shell("SPILLCAST_CUPTI_DOUBLE=dropping spillcast record -o out.json -- \"$program\"").err,
              HasSubstr("records that CUPTI dropped: 1"));
  EXPECT_THAT(trace().info().repairs, Contains(Pair("records that CUPTI dropped", 1)));
}

TEST_F(Record, RefusesBadInputBeforeRunningAnything) {
  for (const auto& [line, cause] :
       {std::pair{"spillcast record -o out.json", "COMMAND is missing"},
        {"spillcast record -- touch ran", "--out is missing"},
        {"spillcast record -o out.json -- no-such-program", "'no-such-program': command not found"},
        {"spillcast record -o out.json -- /dev/null", "cannot be run"},
        {"spillcast record -o missing/out.json -- touch ran", "missing/out.json"},
        {"CUDA_INJECTION64_PATH=other.so spillcast record -o out.json -- touch ran", "another profiler"}}) {
    const Outcome outcome = shell(line);
    EXPECT_EQ(outcome.status, 2) << line;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_TRUE(left_nothing()) << line;
  }
}

TEST_F(Record, SaysSoInABuildWithoutCuda) {
  const Outcome outcome =
      shell("mkdir bin; cp \"$(command -v spillcast)\" bin; bin/spillcast record -o out.json -- true");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("built without CUDA"));
}

TEST_F(Record, TheProgramLinksNoCudaLibrary) {
  EXPECT_THAT(
      shell("ldd \"$(command -v spillcast)\"").out,
      testing::AllOf(HasSubstr("libc.so"), testing::Not(testing::ContainsRegex("libcu(da|blas|pti)"))));
}

TEST(RecordSpool, KeepsTheWholePiecesOfAFileThatIsCutAnywhere) {
  const record::SpoolFolder folder;
  record::SpoolWriter writer(folder.path());
  const std::filesystem::path file = std::filesystem::directory_iterator(folder.path())->path();
  const cupti::Activities buffer{{{.start = 1, .end = 2, .name = 1}}, {"", "k"}, {{"losses", 3}}};
  writer.add(buffer);
  const std::uintmax_t first_piece = std::filesystem::file_size(file);
  writer.add(buffer);
  writer.finish();
  EXPECT_TRUE(folder.read().at(0).finished);
  EXPECT_THAT(folder.read().at(0).activities.repairs, Contains(Pair("losses", 6)));

  for (std::uintmax_t size = std::filesystem::file_size(file) - 2; size > 0; --size) {
    std::filesystem::resize_file(file, size);
    const record::ProcessRecording recording = folder.read().at(0);
    EXPECT_FALSE(recording.finished);
    EXPECT_EQ(recording.activities.all.size(), size >= first_piece ? 1U : 0U) << size;
  }
}

}  // namespace
}  // namespace spillcast
