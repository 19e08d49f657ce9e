#include <gmock/gmock.h>

#include "tests/support/paths.hpp"
#include "tests/support/program.hpp"

namespace spillcast {
namespace {

using testing::HasSubstr;

const std::string planned_job =
    " --model opt-6.7b --layers 3 --gpu t4 --set machine.gpu_memory=1800MiB --prompt 64 --output 4 ";

double seconds_of(const Value& prediction) {
  return prediction.find("total_s")->number();
}

TEST(PlanCommand, PredictGivesEachPlanAgainFromItsScenarioAndBestGivesTheFirst) {
  const TemporaryFolder folder;
  const Value answer = run_shell("spillcast plan --json --no-advice" + planned_job).json();
  std::vector<Value> plans{*answer.find("best")};
  for (const Value& plan : answer.find("alternatives")->items()) plans.push_back(plan);
  ASSERT_GE(plans.size(), 3U);
  for (const Value& plan : plans) {
    const std::string file = folder.write("plan.json", to_json(*plan.find("scenario")));
    EXPECT_EQ(seconds_of(run_spillcast({"predict", file, "--json"}).json()), seconds_of(plan));
    EXPECT_GE(seconds_of(plan), seconds_of(plans[0]));
  }
  EXPECT_EQ(seconds_of(run_shell("spillcast predict --json --best" + planned_job).json()),
            seconds_of(plans[0]));
}

TEST(PlanCommand, ThePrintedFlagsUndoThePlanOfAFile) {
  const TemporaryFolder folder;
  const std::string file =
      folder.write("own.toml", "[plan]\nweights = 'disk'\nprefetch = 0\nhost_memory = 'swap'\n");
  const std::string report = run_shell("spillcast plan --no-advice " + file + planned_job).out;
  const std::size_t start = report.find("--set");
  const std::string flags = report.substr(start, report.find('\n', start) - start);
  EXPECT_EQ(seconds_of(run_shell("spillcast predict --json " + file + planned_job + flags).json()),
            seconds_of(run_shell("spillcast predict --json --best " + file + planned_job).json()));
}

TEST(PlanCommand, KeepsTheTypeButSaysWhatASmallerOneWouldGain) {
  const Value answer = run_shell("spillcast plan --json" + planned_job).json();
  EXPECT_THAT(answer.find("best")->find("subject")->text(), HasSubstr("fp16"));
  const Value& last = answer.find("advice")->items().back();
  EXPECT_THAT(last.find("sentence")->text(), HasSubstr("int4"));
  EXPECT_GT(last.find("speedup")->number(), 1.5);
}

TEST(PlanCommand, WhereNothingFitsItsFirstRemedyDoes) {
  for (const std::string limits :
       {"--budget 1MiB", "--gpu none --ram 1700MiB --set machine.disk_size=1MiB"}) {
    const std::string command =
        "spillcast plan --json --no-advice --model opt-1.3b --prompt 8 --output 2 " + limits + " ";
    const Outcome refused = run_shell(command);
    ASSERT_EQ(refused.status, 3) << limits << refused.err;
    const Value answer = refused.json();
    EXPECT_EQ(
        run_shell(command + answer.find("best")->find("remedies")->items()[0].find("flags")->text()).status,
        0);
  }
}

TEST(PlanCommand, SplitsAJobThatOnlyTwoGpusHold) {
  const Value answer =
      run_shell("spillcast plan --json --no-advice --margin 0 --set machine.gpu_count=2" + planned_job)
          .json();
  EXPECT_NE(answer.find("best")->find("scenario")->find("plan")->find("split"), nullptr);
  EXPECT_LT(seconds_of(*answer.find("best")),
            seconds_of(run_shell("spillcast predict --json --best" + planned_job).json()));
}

TEST(PlanCommand, TheExecutorRunsTheBestPlanAndWritesTheSameTokens) {
  const std::string command = "spillcast run --json --device cpu --tokens 1,2,3 --output 3 --model " +
                              source_path("tests/data/oracles/llama");
  const Outcome best = run_shell(command + " --best --set plan.weights=disk");
  ASSERT_EQ(best.status, 0) << best.err;
  EXPECT_EQ(to_json(*best.json().find("tokens")), to_json(*run_shell(command).json().find("tokens")));
}

TEST(PlanCommand, BadOptionsAreNamed) {
  for (const auto& [command, named] : {std::pair{"plan --goal fast", "--goal"},
                                       {"plan --margin lots", "--margin"},
                                       {"plan --keep machine.ram", "--keep"},
                                       {"predict --goal throughput", "--best"}}) {
    const Outcome outcome = run_shell(std::string("spillcast ") + command + planned_job);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(named));
  }
}

}  // namespace
}  // namespace spillcast
