#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "api/plan.hpp"
#include "api/predict.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/program.hpp"

namespace spillcast {
namespace {

using ::testing::AllOf;
using ::testing::Not;
using ::testing::StartsWith;

/// A few blocks of a model, on a GPU that cannot hold them.
Question small(const std::string& model, const std::string& gpu_memory,
               const std::vector<Setting>& more = {}) {
  Question question{"",
                    {{"model.name", model},
                     {"model.layers", "4"},
                     {"machine.gpu", "rtx-3090"},
                     {"machine.gpu_memory", gpu_memory},
                     {"job.prompt", "16"},
                     {"job.output", "2"}}};
  question.settings.insert(question.settings.end(), more.begin(), more.end());
  return question;
}

PlanResult plan_for(const std::string& engine, const Question& question) {
  return plan(question, {.engine = engine, .margin = 0, .advise = false});
}

double seconds(const Prediction& prediction) {
  return prediction.fits ? prediction.figure("total_s")->value : HUGE_VAL;
}

double read_back(Question question, const std::string& engine, const std::string& command) {
  question.settings.push_back({"engine.name", engine});
  question.settings.push_back({command.starts_with('{') ? "engine.config" : "engine.args", command});
  return seconds(predict(question));
}

std::vector<PlanChoice> all_of(const PlanResult& result) {
  std::vector<PlanChoice> choices = result.alternatives;
  choices.push_back(result.best);
  return choices;
}

TEST(PlanFor, EveryEnginesCommandsReadBackTheSame) {
  const Question question = small("opt-6.7b", "2GiB");
  for (const char* engine : {"llama.cpp", "ik_llama.cpp", "flexgen", "accelerate", "deepspeed", "vllm"}) {
    const PlanResult result = plan_for(engine, question);
    ASSERT_TRUE(result.best.prediction.fits) << engine;
    for (const PlanChoice& choice : all_of(result))
      EXPECT_DOUBLE_EQ(read_back(question, engine, choice.command), seconds(choice.prediction))
          << choice.command;
  }
}

TEST(PlanFor, KeepsTheUsersOtherFlagsAndQuotesThem) {
  const std::string args =
      "LLAMA_ARG_N_GPU_LAYERS=1 llama-server -m \"my $model's.gguf\" -c 1024 -ctk q8_0 -ctv q8_0 --port 81 "
      "--n-gpu-layers 0 -ot exps=CPU";
  const PlanResult result = plan_for(
      "llama.cpp", small("qwen3-30b-a3b", "2GiB", {{"engine.args", args}, {"model.weights", "q8_0"}}));
  // A block's experts take 128 x 3 x 2048 x 768 x 8.5 / 8 bytes = 612 MiB. Beside the runtime (375), the head
  // (315) and four attentions (80), two would leave 54 MiB, and the logits of even 128 tokens take 74.
  const std::vector<PlanChoice> choices = all_of(result);
  const auto experts = std::ranges::find(choices, "Keep routed experts in RAM", &PlanChoice::kind);
  ASSERT_NE(experts, choices.end());
  EXPECT_THAT(experts->command, AllOf(HasSubstr("-ngl 99 --n-cpu-moe 3"), Not(HasSubstr("exps"))));
  const Outcome words = run_shell("printf '%s|' " + experts->command);
  EXPECT_THAT(words.out,
              StartsWith("llama-server|-m|my $model's.gguf|-c|1024|-ctk|q8_0|-ctv|q8_0|--port|81|"));
}

TEST(PlanFor, SpellsFlagsAsTheProgramAndItsBuildDo) {
  const auto commands = [](const std::vector<Setting>& settings) {
    Question question = small("qwen3-30b-a3b", "2GiB", settings);
    question.settings.push_back({"model.weights", "q8_0"});
    std::string all;
    for (const PlanChoice& choice : all_of(plan_for("llama.cpp", question))) all += choice.command + " \n";
    return all;
  };
  EXPECT_THAT(commands({{"engine.date", "2025-05"}}),
              AllOf(HasSubstr("_exps=CPU'"), Not(HasSubstr("cpu-moe")), Not(HasSubstr("-fa o"))));
  EXPECT_THAT(commands({{"engine.date", "2024-09"}}), Not(HasSubstr("-ot")));
  EXPECT_THAT(
      commands({{"engine.args", "llama-bench"}}),
      AllOf(HasSubstr("-pg 16,2"), HasSubstr("-fa 1"), Not(HasSubstr("-c ")), Not(HasSubstr("--no-mmap"))));
}

TEST(PlanFor, SplitsLayersByWhatTheyWeigh) {
  // Each GPU has room for the experts of one block, and not of two beside the head.
  const Question question =
      small("qwen3-30b-a3b", "1600MiB", {{"model.weights", "q8_0"}, {"machine.gpu_count", "2"}});
  const PlanResult result = plan_for("llama.cpp", question);
  EXPECT_THAT(result.best.command, AllOf(HasSubstr("--n-cpu-moe 2"), HasSubstr("-ts 3,2")));
}

TEST(PlanFor, ThroughputKeepsEachSequencesContext) {
  const Question question = small("opt-1.3b", "2GiB", {{"engine.args", "-c 512"}});
  const PlanResult result =
      plan(question, {.goal = Goal::throughput, .engine = "llama.cpp", .advise = false});
  const auto batch = std::ranges::find(result.best.chosen, "job.batch", &Setting::key);
  ASSERT_NE(batch, result.best.chosen.end());
  EXPECT_GT(std::stoi(batch->value), 1);
  EXPECT_THAT(result.best.command,
              HasSubstr("-np " + batch->value + " -c " + std::to_string(512 * std::stoi(batch->value))));
}

TEST(PlanFor, WarnsOfAContextThatOnlyHoldsTheJob) {
  for (const auto& [engine, flag] : {std::pair{"llama.cpp", "-c "}, {"vllm", "--max-model-len "}}) {
    // 16 tokens are read and 2 written.
    const PlanResult open = plan_for(engine, small("opt-1.3b", "4GiB"));
    EXPECT_THAT(open.best.command, HasSubstr(flag + std::string("18")));
    EXPECT_THAT(open.warnings, testing::ElementsAre(AllOf(HasSubstr("only this job"), HasSubstr(flag))));
    const Question stated = small("opt-1.3b", "4GiB", {{"engine.args", flag + std::string("512")}});
    EXPECT_THAT(plan_for(engine, stated).warnings, testing::IsEmpty());
  }
}

TEST(PlanFor, MistakesAreBadInput) {
  const Question question = small("llama-3-8b", "2GiB");
  EXPECT_THAT(error_of([&] { plan_for("ollama", question); }), AllOf(HasSubstr("--for"), HasSubstr("vllm")));
  EXPECT_THAT(error_of([&] { plan_for("flexgen", question); }), HasSubstr("only OPT"));
  EXPECT_THAT(error_of([&] {
                plan_for("llama.cpp", small("llama-3-8b", "2GiB", {{"engine.args", "-ngl x"}}));
              }),
              HasSubstr("-ngl"));
  for (const char* target : {"fast", "0", "nan"})
    EXPECT_EQ(run_spillcast({"plan", "--model", "gpt2", "--target", target}).status, 2) << target;
}

TEST(PlanFor, AnotherEnginesFlagsAreLeftOut) {
  const PlanResult result =
      plan_for("vllm", small("opt-1.3b", "4GiB", {{"engine.name", "llama.cpp"}, {"engine.args", "-ngl 2"}}));
  EXPECT_THAT(result.best.command, AllOf(StartsWith("vllm serve opt-1.3b"), Not(HasSubstr("-ngl"))));
  EXPECT_THAT(join(result.warnings, "\n"), HasSubstr("another engine"));
}

// benchmarks/engine_plans.py does this for every run.
TEST(PlanFor, IsAtLeastAsFastAsPublishedFlags) {
  REQUIRE_SHARED();
  const TemporaryFolder folder;
  const std::string runs = read_text_file(shared_path("runs/llamacpp.jsonl"), 1 << 24) +
                           read_text_file(shared_path("runs/offload.jsonl"), 1 << 24);
  for (const std::string id : {"lcpp-xeon8480es-cpu-02", "accelerate-t4-002", "vllm-4090-001"}) {
    const std::size_t start = runs.rfind('\n', runs.find('"' + id + '"')) + 1;
    const Value run = parse_json(runs.substr(start, runs.find('\n', start) - start), id);
    const Question question{folder.write("run.json", to_json(*run.find("scenario")))};
    const std::string engine = run.find("scenario")->find("engine")->find("name")->text();
    const PlanChoice best = plan_for(engine, question).best;
    EXPECT_LE(seconds(best.prediction), seconds(predict(question))) << id;
    EXPECT_DOUBLE_EQ(read_back(question, engine, best.command), seconds(best.prediction)) << id;
  }
}

const Advice& line_on(const PlanResult& result, const std::string& subject) {
  const auto line = std::ranges::find(result.advice, subject, &Advice::subject);
  if (line == result.advice.end()) throw std::logic_error("no advice on " + subject);
  return *line;
}

/// vLLM can only bring spilled weights over the link, which here has one lane.
Question behind_a_slow_link() {
  return small("opt-6.7b", "2GiB", {{"engine.name", "vllm"}, {"machine.pcie", "2.0 x1"}});
}

TEST(Advice, NamesTheUpgradeThatHelpsAndThoseThatDoNot) {
  const PlanResult result = plan(behind_a_slow_link(), {.margin = 0});
  // PCIe 4.0 x16 carries 26.5 GB/s against 0.38, which is 70 times as much.
  EXPECT_GT(line_on(result, "link").speedup, 15);
  EXPECT_LT(line_on(result, "link").speedup, 70);
  EXPECT_EQ(line_on(result, "gpu_memory").bottleneck, "gpu_memory");
  for (const char* idle : {"disk", "ram_size", "ram_speed", "cpu"})
    EXPECT_THAT(line_on(result, idle).sentence, HasSubstr("Nothing")) << idle;
  EXPECT_THAT(line_on(result, "bottleneck").sentence, HasSubstr("limit is the link"));
  EXPECT_THAT(line_on(result, "practical").sentence, HasSubstr("No plan is practical"));
}

TEST(Advice, WhereNoFlagsFitItNamesTheChangeThatWould) {
  // vLLM has no use for a disk, and the model's 128 GiB pass the 24 and the 96 together.
  const Outcome outcome = run_spillcast({"plan", "--for", "vllm", "--model", "llama-2-70b", "--gpu",
                                         "rtx-3090", "--ram", "96GiB", "--prompt", "0", "--output", "1"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("--set machine.ram=128GiB"));
}

TEST(Advice, TheMachineForATargetReachesIt) {
  Question question = behind_a_slow_link();
  const Advice line = line_on(plan(question, {.margin = 0, .target = 5, .advise = false}), "target");
  // At most three blocks of 0.4 GB cross the link for each token. 3.0 x16 gives 10 a second, so the card may
  // stay.
  ASSERT_EQ(line.settings.size(), 1U) << line.sentence;
  EXPECT_EQ(line.settings[0].value, "3.0 x16");
  question.settings.push_back(line.settings[0]);
  const PlanResult there = plan(question, {.margin = 0, .target = 5, .advise = false});
  EXPECT_GE(there.best.prediction.figure("tokens_per_s")->value, 5);
  EXPECT_THAT(line_on(there, "target").sentence, HasSubstr("as it is"));
}

}  // namespace
}  // namespace spillcast
