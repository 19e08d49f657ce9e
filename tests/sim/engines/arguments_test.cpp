#include "tests/sim/engines/engine_case.hpp"

namespace spillcast {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

CommandLine line_of(const std::string& text) {
  return command_line_of({.args = TypedName{text, "--args"}});
}

TEST(CommandLine, IsSplitAsAShellWould) {
  const CommandLine line = line_of(
      "$ A=1 env B='x y' run -a \"b \\\"c\\\"\" \\\r\n  '$(d)' e\\ f ^\n g # note\n h 2>&1 | tee log");
  EXPECT_THAT(line.words, ElementsAre("run", "-a", "b \"c\"", "$(d)", "e f", "g", "h"));
  EXPECT_EQ(*line.variable("B"), "x y");
  EXPECT_EQ(line_of(to_text(line)).words, line.words);
}

TEST(Arguments, FollowArgparse) {
  const EngineCase run("FlexGen", "",
                       "python3 -m flexllmgen.flex_opt --model facebook/opt-125m --gpu-b=3 --num-gpu-batches "
                       "9 --num 2 --gen 5 --typo");
  EXPECT_EQ(run.situation.model->name, "opt-125m");
  EXPECT_EQ(run.situation.scenario.job.batch, 3 * 2);
  EXPECT_EQ(run.situation.scenario.job.output, 5);
  EXPECT_THAT(run.situation.scenario.warnings, Contains(HasSubstr("job.output")));
  EXPECT_THAT(run.result.warnings, ElementsAre(HasSubstr("--typo")));
}

TEST(Arguments, MistakesAreNamed) {
  EXPECT_THAT(mistake_in("flexgen", "opt-125m", "--gen-len"), HasSubstr("--gen-len: its value is missing"));
  EXPECT_THAT(mistake_in("flexgen", "opt-125m", "--gen-len many"), HasSubstr("'many'"));
  EXPECT_THAT(mistake_in("flexgen", "opt-125m", "--compress"),
              HasSubstr("--compress-weight or --compress-cache"));
  EXPECT_THAT(mistake_in("vllm", "opt-125m", "--dtype 'half"), HasSubstr("quote is not closed"));
  EXPECT_THAT(mistake_in("vllm", "", "vllm serve"), HasSubstr("no model is named"));
  EXPECT_THAT(mistake_in("vllm", "opt-125m", "-tp 2"), HasSubstr("machine.gpu_count"));
  EXPECT_THAT(mistake_in("tgi", "opt-125m", ""), HasSubstr("unknown engine"));
  EXPECT_THAT(mistake_in("vllm", "opt-125m", "", {{"engine.date", "2025-13"}}), HasSubstr("YYYY-MM"));
  EXPECT_THAT(mistake_in("vllm", "opt-125m", "", {{"plan.prefetch", "2"}}), HasSubstr("plan.prefetch"));
  EXPECT_THAT(mistake_in("vllm", "opt-125m", "", {{"machine.pcie", R"(["x8", "x4"])"}}),
              HasSubstr("2 entries"));
}

TEST(Arguments, SurviveBeingWrittenOut) {
  const std::vector<KeyValue> settings{{"engine.name", "accelerate"},
                                       {"engine.date", "2024-03"},
                                       {"model.name", "gpt2"},
                                       {"machine.gpu", R"(["t4", "rtx 3090"])"},
                                       {"engine.config", R"({"device_map": {"": 0, "model.norm": "cpu"}})"}};
  const Scenario first = read_scenario("", settings);
  const std::string expected = to_json(to_value(first));
  const Value toml = parse_toml(to_toml(first), "");
  EXPECT_EQ(to_json(to_value(read_scenario(Field(toml, ""), "", {}))), expected);
  EXPECT_EQ(to_json(to_value(read_scenario("", to_settings(first)))), expected);
}

}  // namespace
}  // namespace spillcast
