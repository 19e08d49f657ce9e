#include <cstdlib>

#include "sim/schedule/verify.hpp"
#include "tests/sim/engines/llama_cpp/started.hpp"

namespace spillcast::llama_cpp {
namespace {

/// The job and the weights' type are left to the flags.
Situation prepared(const std::string& args, std::vector<KeyValue> more = {}) {
  more.insert(more.begin(),
              {{"engine.name", "llama.cpp"}, {"engine.args", args}, {"machine.gpu", "rtx-3090"}});
  return situation_of(read_scenario("", four_blocks("llama-3-8b", std::move(more))));
}

TEST(LlamaJob, BenchDecodesFromTheDepthUnlessItIsOneTest) {
  const auto start = [](const std::string& args, std::vector<KeyValue> more = {}) {
    const Forecast result = forecast(prepared("llama-bench -d 10 " + args, std::move(more)));
    EXPECT_EQ(verify(result.schedule).value_or(""), "") << args;
    return result.schedule.phases.back().past(0);
  };
  EXPECT_EQ(start("-p 600 -n 4"), 10);
  EXPECT_EQ(start("-p 2 -n 40"), 10);
  EXPECT_EQ(start("-pg 600,4 -p 0 -n 0"), 610);
  EXPECT_EQ(start("", {{"job.prompt", "600"}, {"job.output", "4"}}), 610);
}

TEST(LlamaJob, ALimitOnTheOutputNeverGrowsTheCache) {
  const auto output = [](const std::string& args) { return prepared(args).scenario.job.output; };
  // The default job reads 512 tokens and writes 128.
  EXPECT_EQ(output("llama-server -c 8192 -n 32768"), 128);
  EXPECT_EQ(output("llama-server -c 8192 -n 16"), 16);
  EXPECT_EQ(output("llama-server -c 8192"), 128);
  EXPECT_EQ(output("llama-cli -c 8192 -n 1000"), 1000);
  EXPECT_EQ(output("llama-cli -c 8192 -n 32768"), 8192 - 512);
  EXPECT_EQ(output("-c 8192 -np 2 -n 32768"), 4096 - 512);
}

TEST(LlamaModel, AFilesNameTellsItsType) {
  for (const char* args :
       {"-hf unsloth/Qwen3-32B-GGUF:Q4_K_M", "-hf unsloth/Qwen3-32B-GGUF", "-m Qwen3-32B-Q4_K_M.gguf",
        "-m q8_0/x.Q4_K_M-00001-of-00002.gguf", "-hf a/b -hff b-Q4_K_M.gguf"}) {
    const Situation situation = prepared(args);
    EXPECT_EQ(situation.model->weights, "q4_k_m") << args;
    EXPECT_THAT(situation.scenario.warnings, Contains(HasSubstr("taken to be q4_k_m")));
  }
  EXPECT_EQ(prepared("-m x-Q4_K_M.gguf", {{"model.weights", "q8_0"}}).model->weights, "q8_0");
  EXPECT_THAT(prepared("-m model.gguf").scenario.warnings, Contains(HasSubstr("no known type")));
}

TEST(LlamaModel, ATildeIsTheHomeFolder) {
  const char* home = std::getenv("HOME");
  if (home == nullptr) GTEST_SKIP() << "HOME is not set";
  const std::vector<KeyValue> settings{{"engine.name", "llama.cpp"}, {"engine.args", "-m ~/absent/x.gguf"}};
  EXPECT_THAT(error_of([&] { situation_of(read_scenario("", settings)); }),
              HasSubstr(std::string(home) + "/absent/x.gguf"));
}

}  // namespace
}  // namespace spillcast::llama_cpp
