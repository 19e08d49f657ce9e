#include "tests/sim/engines/llama_cpp/started.hpp"

namespace spillcast::llama_cpp {
namespace {

using ::testing::ElementsAre;

Flags parse(const std::string& args, Build build = {}) {
  return parse_flags(command_line_of({.args = TypedName{args, "--args"}}), build);
}

std::string error_parsing(const std::string& args) {
  return error_of([&] { parse(args); });
}

TEST(LlamaFlags, APastedServerCommandNeedsNoEditing) {
  const Flags flags = parse(
      "CUDA_VISIBLE_DEVICES=1,0 LLAMA_ARG_CTX_SIZE=100 LLAMA_ARG_THREADS=7 numactl -N 0 -m 0 "
      "./build/bin/llama-server "
      "-m 'my model.gguf' --port 8080 -s -1 --jinja --ctx_size 8192 -ngl 99 -ctk q8_0 --no-mmap 2>&1 | tee "
      "log");
  EXPECT_EQ(flags.program, Program::other);
  EXPECT_EQ(flags.model, "my model.gguf");
  EXPECT_THAT(*flags.visible_devices, ElementsAre(1, 0));
  EXPECT_EQ(flags.context, 8192);
  EXPECT_EQ(flags.threads, 7);
  EXPECT_EQ(flags.key_type->name, "q8_0");
  EXPECT_TRUE(flags.one_node);
  EXPECT_FALSE(flags.mmap);
  EXPECT_THAT(flags.warnings, IsEmpty());
}

TEST(LlamaFlags, FlashAttentionTakesEverySpelling) {
  for (const char* args : {"-fa", "-fa 1", "-fa on", "-fa auto", "--flash-attn -t 4", "-fa 0 -fa"})
    EXPECT_EQ(parse(args).flash_attention, true) << args;
  for (const char* args : {"-fa 0", "-fa off", "-no-fa", "LLAMA_ARG_FLASH_ATTN=off llama-cli"})
    EXPECT_EQ(parse(args).flash_attention, false) << args;
}

TEST(LlamaFlags, BenchListsGiveTheirFirstTest) {
  const Flags flags =
      parse("llama-bench -p 1024,2048 -n 0 -ngl 10-40+10 -mmp 0 -ts 3/1 -ot 'a=CPU;b=CUDA1,c=CPU'");
  EXPECT_EQ(flags.prompt, 1024);
  EXPECT_EQ(flags.output, 0);
  EXPECT_EQ(flags.gpu_layers, 10);
  EXPECT_FALSE(flags.mmap);
  EXPECT_THAT(flags.tensor_split, ElementsAre(3, 1));
  ASSERT_EQ(flags.overrides.size(), 2);
  EXPECT_EQ(flags.overrides[1].device, 1);
  EXPECT_EQ(flags.warnings.size(), 3);
  EXPECT_FALSE(parse("llama-cli -p 1024").prompt);
}

TEST(LlamaFlags, WhatIsNotModelledIsNamed) {
  EXPECT_THAT(parse("-md draft.gguf").warnings, ElementsAre(HasSubstr("-md bears on speed")));
  EXPECT_THAT(parse("--new-flag 3 -t 2").warnings, ElementsAre(HasSubstr("'--new-flag' is unknown")));
  EXPECT_THAT(parse("-rtr").warnings, ElementsAre(HasSubstr("llama.cpp does not have -rtr")));
  EXPECT_THAT(parse("--cpu-moe", {.month = 202501}).warnings,
              ElementsAre(HasSubstr("did not have --cpu-moe")));
}

TEST(LlamaFlags, MistakesAreBadInput) {
  EXPECT_THAT(error_parsing("-ngl"), HasSubstr("-ngl: its value is missing"));
  EXPECT_THAT(error_parsing("-ngl -fa"), HasSubstr("-ngl: its value is missing"));
  EXPECT_THAT(error_parsing("-ot 'ffn(=CPU'"), HasSubstr("missing closing parenthesis"));
  EXPECT_THAT(error_parsing("-ot exps"), HasSubstr("PATTERN=DEVICE"));
  EXPECT_THAT(error_parsing("-t 4 5"), HasSubstr("expected a flag"));
  for (const char* args : {"-ot exps=GPU", "-c many", "-c 99999999999", "-b 0", "-fa maybe", "-ts 1,x",
                           "-ts nan", "-ctk q4_k", "-ser 6", "-op 26"})
    EXPECT_THAT(error_parsing(args), HasSubstr("is not a valid value")) << args;
}

TEST(LlamaFlags, NoPatternHangs) {
  EXPECT_THAT(error_of([] { const Started run("-ot '((.*)*)*(.?){20}[^a-z]$=CPU'"); }), HasSubstr("limit"));
}

TEST(LlamaFlags, AllPatternsShareOneLimit) {
  // Three repeats split a name of 25 letters in about 25^3 / 6 ways, for each of 50 weights and 500 rules.
  std::string args;
  for (int rule = 0; rule < 500; ++rule) args += " -ot 'b.*.*.*[XY]=CPU'";
  EXPECT_THAT(error_of([&] { const Started run(args, four_blocks("llama-3-8b")); }), HasSubstr("limit"));
}

TEST(LlamaFlags, LeadingRepeatsCostNothing) {
  const Started padded("-ot '.*.*.*ffn_[uX]=CPU'", four_blocks("llama-3-8b"));
  const Started plain("-ot 'ffn_[uX]=CPU'", four_blocks("llama-3-8b"));
  EXPECT_EQ(padded.session.pattern_steps, plain.session.pattern_steps);
  EXPECT_EQ(padded.device_of("blk.0.ffn_up.weight"), host);
  EXPECT_EQ(padded.device_of("blk.0.ffn_down.weight"), 0);
}

TEST(LlamaFlags, OnlyInterleavingUsesBothSockets) {
  const auto started = [](const std::string& args) {
    return Started(args, four_blocks("llama-3-8b", {{"machine.cpu", "2x EPYC 9115"}}));
  };
  for (const char* args :
       {"numactl --interleave=all llama-cli --numa numactl", "numactl -i 0,1 llama-cli", "--numa distribute"})
    EXPECT_TRUE(started(args).session.kernels.numa) << args;
  for (const char* args :
       {"numactl -N 0 -m 0 llama-cli", "/bin/numactl --membind=1 llama-cli --numa distribute",
        "numactl -N1 llama-cli -t 32", "--numa isolate"}) {
    const Started run = started(args);
    EXPECT_FALSE(run.session.kernels.numa) << args;
    EXPECT_EQ(run.session.flags.threads, 16) << args;
    EXPECT_THAT(run.session.flags.warnings, ElementsAre(HasSubstr("one socket")));
  }
}

TEST(LlamaFlags, TheyMayGiveTheModelAndTheJob) {
  const std::vector<KeyValue> settings{{"engine.name", "llama.cpp"},
                                       {"engine.args", "llama-bench -m smollm2-135m -p 64 -n 8 -d 100"},
                                       {"job.output", "5"}};
  const Situation situation = situation_of(read_scenario("", settings));
  EXPECT_EQ(situation.model->graph.blocks, 30);
  EXPECT_EQ(situation.scenario.job.prompt, 64);
  EXPECT_EQ(situation.scenario.job.depth, 100);
  EXPECT_EQ(situation.scenario.job.output, 5);
}

}  // namespace
}  // namespace spillcast::llama_cpp
