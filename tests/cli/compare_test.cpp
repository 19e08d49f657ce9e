#include <gmock/gmock.h>

#include "tests/support/paths.hpp"
#include "tests/support/pipeline_trace.hpp"
#include "tests/support/program.hpp"
#include "traces/trace_file.hpp"

namespace spillcast {
namespace {

using ::testing::HasSubstr;

class CompareCommand : public ::testing::Test {
 protected:
  // Ten reads and the last compute: 21 ms against 31.
  CompareCommand() {
    Trace prediction = trace_of({2, 1});
    prediction.info().origin = TraceOrigin::predicted;
    write_trace(prediction, predicted);
    write_trace(trace_of({3, 1}), measured);
  }

  TemporaryFolder folder;
  std::string predicted = folder.path("predicted.json");
  std::string measured = folder.path("measured.json");
};

TEST_F(CompareCommand, GivesTheVerdictAndItsCauses) {
  const Outcome outcome = run_spillcast({"compare", predicted, measured});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("Measured 31.0 ms: 10.0 ms slower than predicted (error 32.3%)."));
  EXPECT_THAT(outcome.out, HasSubstr("+10.0 ms  reads ran at 2.00 GB/s, not 3.00 GB/s"));
}

TEST_F(CompareCommand, TakesOtherProgramsTracesAsABeforeAndAnAfter) {
  write_trace(trace_of({2, 1}), predicted);
  EXPECT_THAT(run_spillcast({"compare", predicted, measured}).out,
              HasSubstr("Second 31.0 ms, first 21.0 ms: 10.0 ms slower (+47.6%)."));
}

TEST_F(CompareCommand, PrintsJson) {
  const Value answer = run_spillcast({"compare", predicted, measured, "--json"}).json();
  EXPECT_EQ(answer.find("version")->integer(), 1);
  EXPECT_DOUBLE_EQ(answer.find("total_error")->number(), 10.0 / 31);
  EXPECT_DOUBLE_EQ(answer.find("overlap")->find("predicted")->number(), 9.0 / 20);
  EXPECT_DOUBLE_EQ(answer.find("overlap")->find("measured")->number(), 9.0 / 30);
  EXPECT_EQ(answer.find("steps_matched")->integer(), 20);
  EXPECT_EQ(answer.find("steps_unmatched")->integer(), 0);
  EXPECT_DOUBLE_EQ(answer.find("causes")->items().at(0).find("seconds")->number(), 0.01);
}

TEST_F(CompareCommand, ReadsAZippedPipe) {
  const Outcome outcome = run_shell("gzip -c " + shell_quoted(predicted) +
                                    " | spillcast compare /dev/stdin " + shell_quoted(predicted));
  EXPECT_THAT(outcome.out, HasSubstr("exactly as predicted"));
}

TEST_F(CompareCommand, NamesTheFileThatIsNoTrace) {
  const Outcome outcome = run_spillcast({"compare", predicted, folder.write("config.json", "{}")});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("config.json: this is not a trace"));
}

}  // namespace
}  // namespace spillcast
