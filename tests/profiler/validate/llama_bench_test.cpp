#include <fmt/format.h>

#include "api/calibrate.hpp"
#include "api/predict.hpp"
#include "profiler/llama_bench/bench_scenario.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

std::vector<BenchTest> tests_in(const std::string& text) {
  const TemporaryFolder folder;
  const std::string path = folder.write("bench.txt", text);
  EXPECT_TRUE(is_bench_output(path));
  return read_bench_output(path);
}

// Llama 2 7B has 6,738,415,616 parameters.
const std::string json_test =
    R"({"cpu_info": "MKL, AMD Ryzen 9 7950X 16-Core Processor", "gpu_info": "NVIDIA GeForce RTX 4090", "model_filename": "C:\\m}.gguf",
 "model_type": "llama 7B Q4_K - Medium", "model_size": 4080000000, "model_n_params": 6738415616, "n_threads": 16, "n_gpu_layers": 20,
 "flash_attn": true, "tensor_split": "0.00", "tensor_buft_overrides": "none", "n_prompt": 0, "n_gen": 128, "n_depth": 64,
 "test_time": "2025-06-01T00:00:00Z", "avg_ts": 25.5, "samples_ts": [ 25.5 ]})";

const std::string bench_table = R"(ggml_cuda_init: found 1 CUDA devices:
  Device 0: NVIDIA GeForce RTX 3090, compute capability 8.6, VMM: yes
| model            |     size | params | backend | ngl | ot             |                test |            t/s |
| ---------------- | -------: | -----: | ------- | --: | -------------- | ------------------: | -------------: |
| llama 7B Q4_0    | 3.56 GiB | 6.74 B | CUDA    |  99 | (up|down)=CPU  |               pp512 | 1200.50 ± 3.10 |
| llama 7B Q4_0    | 3.56 GiB | 6.74 B | CUDA    |  99 | (up|down)=CPU  | pp16+tg8 @ d4096    |   30.00 ± 0.10 |

build: 1234abc (5000)
)";

TEST(LlamaBench, ReadsJsonAndItsLines) {
  // The list is cut short, as when a later test crashes.
  const std::string cut_list = "a log line\n[\n" + json_test + ",\n" + json_test + ",\n{\"cpu";
  const std::string lines = json_test + "\n" + json_test;
  for (const std::string& text : {cut_list, lines}) {
    const std::vector<BenchTest> tests = tests_in(text);
    ASSERT_EQ(tests.size(), 2);
    EXPECT_EQ(tests[1].name(), "tg128 @ d64");
    EXPECT_EQ(tests[1].flags, "llama-bench -t 16 -ngl 20 -fa 1");
    EXPECT_EQ(tests[1].tokens_per_s, 25.5);
    EXPECT_EQ(tests[1].month, "2025-06");
  }
}

TEST(LlamaBench, ReadsCsv) {
  const std::vector<BenchTest> tests = tests_in(
      "cpu_info,gpu_info,model_type,model_size,model_n_params,n_batch,n_ubatch,n_threads,mla_attn,n_prompt,n_"
      "gen,avg_ns,avg_ts\r\n"
      "a log line, with a comma\r\n"
      R"("MKL, AMD EPYC","","llama 7B F16","1","2","2048","512","4","3","32","0","9","80.5")"
      "\r\n");
  ASSERT_EQ(tests.size(), 1);
  EXPECT_EQ(tests[0].flags, "llama-bench -b 2048 -ub 512 -t 4 -mla 3");
  EXPECT_EQ(tests[0].tokens_per_s, 80.5);
  EXPECT_EQ(tests[0].cpu, "AMD EPYC");
  EXPECT_TRUE(tests[0].cpu_only);
  EXPECT_TRUE(tests[0].from_ik);
}

TEST(LlamaBench, ReadsTheTableAndItsLog) {
  const std::vector<BenchTest> tests = tests_in(bench_table);
  ASSERT_EQ(tests.size(), 2);
  EXPECT_EQ(tests[0].flags, "llama-bench -ngl 99 -ot '(up|down)=CPU'");
  EXPECT_EQ(tests[0].tokens_per_s, 1200.5);
  EXPECT_DOUBLE_EQ(tests[0].parameters, 6.74e9);
  EXPECT_EQ(tests[0].gpus, std::vector<std::string>{"NVIDIA GeForce RTX 3090"});
  EXPECT_EQ(tests[1].name(), "pp16+tg8 @ d4096");
}

TEST(LlamaBench, FindsTheModelByItsParameters) {
  const Scenario scenario = scenario_of(tests_in(json_test).front(), {}, "");
  EXPECT_THAT(scenario.model.name.text, testing::AnyOf("llama-7b", "llama-2-7b"));
  EXPECT_EQ(scenario.model.weights->text, "q4_k_m");
  EXPECT_EQ(scenario.model.weights_size, 4'080'000'000);
  EXPECT_EQ(scenario.machine.cpu->text, "Ryzen 9 7950X");
}

TEST(LlamaBench, SaysWhatIsMissing) {
  const BenchTest unnamed = tests_in(bench_table.substr(bench_table.find('|'))).front();
  EXPECT_THAT(error_of([&] { scenario_of(unnamed, {}, ""); }), HasSubstr("--gpu"));
  EXPECT_THAT(error_of([] { scenario_of({.parameters = 12345, .prompt = 1}, {}, ""); }),
              HasSubstr("--model"));
  EXPECT_THAT(error_of([] { tests_in("| test | t/s |\n"); }), HasSubstr("no finished test"));
  EXPECT_THAT(error_of([] { tests_in("| test | t/s |\n| pp8 | fast |\n"); }), HasSubstr("line 2"));
  EXPECT_THAT(error_of([] { tests_in("| test | t/s |\n| pp8 | 0 |\n"); }), HasSubstr("no speed"));
  EXPECT_THAT(error_of([] { tests_in("| test | t/s |\n| pp8 |\n"); }), HasSubstr("columns"));
}

TEST(LlamaBench, RecoversAPlantedRamRate) {
  const TemporaryFolder folder;
  const std::vector<Setting> known{{"machine.gpu", "none"},
                                   {"machine.cpu", "Ryzen 9 7950X"},
                                   {"model.name", "llama-2-7b"},
                                   {"model.layers", "2"}};
  const auto speed = [&](const char* weights, const Setting& machine) {
    Question question{"",
                      {{"engine.name", "llama.cpp"},
                       {"engine.args", "llama-bench -p 0 -n 2"},
                       {"model.weights", weights},
                       machine}};
    question.settings.insert(question.settings.end(), known.begin(), known.end());
    return predict(question).figure("decode_tokens_per_s")->value;
  };
  // A third of what the CPU's usual RAM gives.
  const Setting planted{"machine.ram_bandwidth", "28 GB/s"};
  const std::string output =
      fmt::format("| model | test | t/s |\n| llama 7B Q8_0 | tg2 | {} |\n", speed("q8_0", planted));
  const Calibration calibration = calibrate(
      {.output = folder.path("box.toml"), .from = folder.write("bench.md", output), .known = {"", known}});
  ASSERT_EQ(calibration.tests.size(), 1);
  EXPECT_GT(calibration.tests[0].before, 2 * calibration.tests[0].measured);
  EXPECT_NEAR(calibration.tests[0].after / calibration.tests[0].measured, 1, 0.01);
  EXPECT_NEAR(speed("fp16", {"machine.profile", folder.path("box.toml")}) / speed("fp16", planted), 1, 0.05);
}

TEST(LlamaBench, ReproducesAFewCoresThatReadFast) {
  const TemporaryFolder folder;
  const std::vector<Setting> known{{"machine.gpu", "none"},      {"machine.cpu_cores", "2"},
                                   {"machine.cpu_isa", "avx2"},  {"machine.cpu_clock", "2.5 GHz"},
                                   {"model.name", "llama-2-7b"}, {"model.layers", "2"}};
  // Two blocks and the head are 569 MB in q8_0. At 42 tokens/s that is 24 GB/s, where two cores are
  // taken to read 20.
  const std::string output =
      "| model | n_ubatch | test | t/s |\n| llama 7B Q8_0 | 16 | pp64 | 130 |\n| llama 7B Q8_0 | 16 | tg2 | "
      "42 |\n";
  const Calibration calibration = calibrate(
      {.output = folder.path("box.toml"), .from = folder.write("bench.md", output), .known = {"", known}});
  ASSERT_EQ(calibration.tests.size(), 2);
  for (const auto& test : calibration.tests) EXPECT_NEAR(test.after / test.measured, 1, 0.02) << test.name;
}

}  // namespace
}  // namespace spillcast
