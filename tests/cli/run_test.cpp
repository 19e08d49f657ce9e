#include <cstring>
#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/program.hpp"
#include "tests/support/real_models.hpp"

namespace spillcast {
namespace {

#ifdef __SANITIZE_ADDRESS__
#define REQUIRE_OPTIMISED() GTEST_SKIP() << "too slow and too large under a sanitizer"
#else
#define REQUIRE_OPTIMISED()
#endif

std::string oracle(const std::string& name) {
  return shell_quoted(source_path("tests/data/oracles/" + name));
}

Outcome run(const std::string& flags) {
  return run_shell("spillcast run --device cpu " + flags);
}

void expect_failure(const Outcome& outcome, int status, const std::string& words) {
  EXPECT_EQ(outcome.status, status) << outcome.err;
  EXPECT_THAT(outcome.out + outcome.err, HasSubstr(words));
}

void expect_transformers_answer(const std::string& name) {
  const Value expected =
      parse_json(read_text_file(source_path("tests/data/oracles/real/" + name + ".json"), mib), name);
  const TemporaryFolder folder;
  const Outcome outcome =
      run("--model " + shell_quoted(real_model_path(name)) +
          " --budget 40MiB --text 'The capital of France is' --json" + " --output " +
          std::to_string(expected.find("tokens")->items().size()) + " --logits " + folder.path("logits.npy"));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(to_json(outcome.json().find("tokens")->items()[0]), to_json(*expected.find("tokens")));
  const std::string logits = read_file(folder.path("logits.npy"), mib);
  EXPECT_THAT(logits.substr(0, 128), HasSubstr("'descr': '<f4', 'fortran_order': False, 'shape': (1, "));
  const std::vector<Value>& ids = expected.find("logit_ids")->items();
  for (std::size_t index = 0; index < ids.size(); ++index) {
    float logit = 0;
    std::memcpy(&logit, logits.data() + 128 + 4 * ids[index].integer(), 4);
    ASSERT_NEAR(logit, expected.find("logits")->items()[index].number(), 1e-3);
  }
}

TEST(Run, TheRealGpt2MatchesTransformers) {
  REQUIRE_OPTIMISED();
  REQUIRE_MODEL("gpt2");
  expect_transformers_answer("gpt2");
}

TEST(Run, TheRealSmolLm2MatchesTransformers) {
  REQUIRE_OPTIMISED();
  REQUIRE_MODEL("smollm2");
  expect_transformers_answer("smollm2");
}

TEST(Run, TheProcessStaysWithinItsBudgetPlus64MiB) {
  REQUIRE_OPTIMISED();
  // gpt2 in fp32 is 475 MiB, over ten times this budget.
  const Outcome outcome = run_shell(
      "/usr/bin/time -f %M spillcast run --device cpu --model gpt2 --weights fp32 --budget 45MiB --output 3 "
      "2>&1 >/dev/null | tail -1");
  EXPECT_GT(std::stol(outcome.out), 40 * 1024);
  EXPECT_LE(std::stol(outcome.out), (45 + 64) * 1024);
}

TEST(Run, TheMinimumBudgetThatItNamesIsEnoughAndGivesTheSameTokens) {
  REQUIRE_OPTIMISED();
  const std::string job = "--model opt-125m --layers 2 --prompt 4 --output 3 --json --budget ";
  const Outcome refused = run(job + "1MiB");
  ASSERT_EQ(refused.status, 3);
  const std::size_t named = refused.out.find("the minimum, ");
  ASSERT_NE(named, std::string::npos) << refused.out;
  const int minimum = std::stoi(refused.out.substr(named + 13));
  EXPECT_EQ(run(job + std::to_string(minimum - 1) + "MiB").status, 3);
  const Outcome least = run(job + std::to_string(minimum) + "MiB");
  ASSERT_EQ(least.status, 0) << least.err;
  EXPECT_EQ(to_json(*least.json().find("tokens")), to_json(*run(job + "1GiB").json().find("tokens")));
}

TEST(Run, ItsTwoTracesMatchStepForStep) {
  const TemporaryFolder folder;
  const Outcome outcome =
      run_shell("cd " + folder.path() + " && spillcast run --device cpu --model " + oracle("mixtral") +
                " --set plan.weights=disk --trace m --predicted-trace p --dir . >/dev/null && spillcast "
                "compare p m --json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_GT(outcome.json().find("steps_matched")->integer(), 1000);
  EXPECT_EQ(outcome.json().find("steps_unmatched")->integer(), 0);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST(Run, ASavedScheduleRunsUnlessItWasDamaged) {
  const TemporaryFolder folder;
  const std::string path = folder.path("schedule.json");
  const std::string model = "--model " + oracle("llama");
  ASSERT_EQ(run_shell("spillcast predict --device cpu " + model +
                      " --prompt 3 --output 4 --set plan.weights=disk --schedule " + path)
                .status,
            0);
  const Outcome saved = run(model + " --tokens 1,2,3 --json --schedule " + path);
  ASSERT_EQ(saved.status, 0) << saved.err;
  EXPECT_EQ(to_json(*saved.json().find("tokens")),
            to_json(*run(model + " --tokens 1,2,3 --output 4 --json").json().find("tokens")));
  expect_failure(run("--model " + oracle("opt") + " --schedule " + path), 2, "another model");
  std::string text = read_file(path, 16 * mib);
  const std::size_t waits = text.find("\"waits\": [{");
  text.replace(waits, text.find(']', waits) - waits, "\"waits\": [");
  expect_failure(run(model + " --schedule " + folder.write("damaged.json", text)), 2, "fails verification");
}

TEST(Run, BadInputIsRefusedBeforeAnyWork) {
  const std::string model = "--model " + oracle("gpt2");
  expect_failure(run(model + " --tokens 1,99999"), 2, "99999 is out of range");
  expect_failure(run(model + " --set machine.nodes=2"), 2,
                 "machine.nodes: several machines can be predicted but not run");
  expect_failure(run(model + " --tokens 1,x"), 2, "not a token id");
  expect_failure(run(model + " --tokens 1,2 --tokens 3"), 2, "one length");
  expect_failure(run(model + " --prompt 100000"), 2, "context");
  expect_failure(run(model + " --text hello"), 2, "--tokens");
  expect_failure(run("--model llama-3-8b --weights q4_k_m"), 2, "predicted but not run");
  expect_failure(run(model + " --trace " + oracle("gpt2/model.safetensors")), 2,
                 "a file that the command reads");
}

TEST(Run, ATensorThatIsMissingOrOfAnotherShapeIsNamed) {
  const TemporaryFolder folder;
  const auto with_config = [&](const std::string& edit) {
    return run_shell("cd " + folder.path() + " && cp " + oracle("qwen2") + "/* . && sed -i -E '" + edit +
                     "' config.json && spillcast run --device cpu --model .");
  };
  expect_failure(
      with_config(R"(s/"num_hidden_layers": 3/"num_hidden_layers": 4/; s/"layer_types"/"unused"/)"), 2,
      "layers.3");
  expect_failure(with_config(R"(s/"intermediate_size": ([0-9]+)/"intermediate_size": 1\1/)"), 2,
                 "but the model needs");
}

TEST(Run, NoCommandWritesOverTheModelsFiles) {
  const TemporaryFolder folder;
  for (const char* command : {"predict --trace model.safetensors", "predict --schedule config.json",
                              "run --device cpu --logits config.json"}) {
    expect_failure(run_shell("cd " + folder.path() + " && cp " + oracle("gpt2") + "/* . && spillcast " +
                             command + " --model . --prompt 2 --output 2"),
                   2, "a file that the command reads");
  }
}

TEST(Run, ARunLargerThanTheRealRamIsRefused) {
  expect_failure(run("--model gpt2 --budget 900TiB --batch 1000000 --prompt 1 --output 1000"), 3,
                 "this machine has");
}

TEST(Run, AFullDiskIsAFailureWithItsCause) {
  expect_failure(run_shell("ulimit -f 100; spillcast run --device cpu --model gpt2 --layers 1"), 1,
                 "no room for a scratch file");
}

TEST(Run, AnInterruptKeepsTheTraceSoFar) {
  REQUIRE_OPTIMISED();
  const TemporaryFolder folder;
  const Outcome outcome =
      run_shell("timeout --preserve-status -s INT 3 spillcast run --device cpu --model " + oracle("llama") +
                " --batch 2000 --prompt 2 --output 50 --set plan.slice=4 --set plan.kv=disk --set "
                "plan.prefetch=0 --trace " +
                folder.path("trace"));
  EXPECT_EQ(outcome.status, 130) << outcome.err;
  EXPECT_THAT(read_file(folder.path("trace"), gib), HasSubstr("\"prefill/0/0/"));
}

TEST(Calibrate, AProfileFromProbesOrFromATraceSetsThePredictedRates) {
  REQUIRE_OPTIMISED();
  const TemporaryFolder folder;
  const std::string job =
      " --device cpu --model " + oracle("gpt2") + " --prompt 4 --output 4 --set plan.weights=disk";
  const Outcome outcome =
      run_shell("cd " + folder.path() +
                " && spillcast calibrate --device cpu --seconds 2 -o box.toml >&2 && spillcast run" + job +
                " --set machine.profile=box.toml --trace trace >&2 && spillcast calibrate --from trace "
                "--base box.toml -o refit.toml >&2" +
                " && sed -i 's,^disk_read.*,disk_read = \"1 MB/s\",' refit.toml && spillcast predict" + job +
                " --set machine.profile=refit.toml --json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.json().find("reason")->text(), HasSubstr("a disk that gives 1.00 MB/s"));
  EXPECT_THAT(read_file(folder.path("refit.toml"), mib),
              testing::AllOf(HasSubstr("[cpu_fits]"), HasSubstr("\"matmul bf16\"")));
}

TEST(Stream, TheExampleSumsAFileLargerThanItsBudget) {
  const TemporaryFolder folder;
  // 0, 1, ... 9 repeated 600,001 times: 24 MB, whose sum is 45 x 600,001.
  std::vector<float> values(6'000'010);
  for (std::size_t index = 0; index < values.size(); ++index) values[index] = static_cast<float>(index % 10);
  const std::string file =
      folder.write("floats", {reinterpret_cast<const char*>(values.data()), 4 * values.size()});
  const Outcome outcome =
      run_shell(shell_quoted(binary_path("examples/stream_file")) + " " + file + " " + folder.path("trace"));
  EXPECT_THAT(outcome.out, HasSubstr("sum 27000045.0\npredicted")) << outcome.err;
  EXPECT_THAT(read_file(folder.path("trace"), mib), HasSubstr("kernel@8"));
}

}  // namespace
}  // namespace spillcast
