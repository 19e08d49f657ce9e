#include "sim/scenario/scenario.hpp"

#include "base/files.hpp"
#include "sim/scenario/keys.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;

Scenario with(const std::vector<KeyValue>& settings, const std::string& file = "") {
  return read_scenario(file, settings, ModelIs::optional);
}

Scenario from_text(std::string_view text, const std::vector<KeyValue>& settings = {}) {
  const TemporaryFolder folder;
  return with(settings, folder.write("box.txt", text));
}

std::string refusal(const std::string& key, const std::string& value) {
  return error_of([&] { with({{key, value}}); });
}

constexpr std::string_view example_toml = R"(version = 1
[machine]
gpu = 4090
ram = "128 GB"
disk_read = "7 GB/s"
[model]
name = "opt-175b"
[job]
output = 32
[plan]
weights = { gpu = 0.25, ram = 0.75 }
)";

TEST(Scenario, ReadsToml) {
  const Scenario scenario = from_text(example_toml);
  EXPECT_EQ(scenario.machine.gpu->text, "4090");
  EXPECT_THAT(scenario.machine.gpu->where, HasSubstr("box.txt, line 3, machine.gpu"));
  EXPECT_EQ(scenario.machine.ram, 128 * gib);
  EXPECT_EQ(scenario.machine.disk_read, 7e9);
  EXPECT_EQ(scenario.plan.weights, (Shares{0.25, 0.75, 0}));
  EXPECT_EQ(scenario.job.prompt, 512);
  EXPECT_EQ(scenario.job.output, 32);
  EXPECT_TRUE(scenario.given("job.output"));
  EXPECT_FALSE(scenario.given("job.prompt"));
}

TEST(Scenario, JsonAndFlagsSayTheSameInAnyLetterCase) {
  const std::string expected = to_toml(from_text(example_toml));
  EXPECT_EQ(
      to_toml(from_text("\xef\xbb\xbf"
                        R"({"Machine": {"GPU": "4090", "ram": "128gb", "disk_read": "7gb/s", "os": null},
                                  "model": "opt-175b", "job": {"output": "32"},
                                  "plan": {"weights": {"GPU": 0.25, "ram": 0.75}}})")),
      expected);
  EXPECT_EQ(to_toml(with({{"machine", R"({gpu = "4090"})"},
                          {"MACHINE.RAM", "\"128 GiB\""},
                          {"machine.disk-read", "7GB/s"},
                          {"model.name", "opt-175b"},
                          {"job.output", "3.2e1"},
                          {"plan.weights.gpu", "0.25"},
                          {"plan.weights.RAM", ".75"}})),
            expected);
}

TEST(Scenario, LaterSettingsOverrideTheFileAndEachOther) {
  const Scenario scenario = from_text(
      example_toml,
      {{"job.output", "1"}, {"job.output", "2"}, {"plan.weights.gpu", "0"}, {"plan.weights.disk", "0.25"}});
  EXPECT_EQ(scenario.job.output, 2);
  EXPECT_EQ(scenario.plan.weights, (Shares{0, 0.75, 0.25}));
}

TEST(Scenario, AnEnginesSettingsAreFoundBesideTheFileWhateverTheirName) {
  const TemporaryFolder folder;
  for (const std::string name : {"zero.json", "ZERO.JSON", "zero3"}) {
    folder.write(name, R"({"stage": 3})");
    const std::string file =
        folder.write("box.toml", "[engine]\nname = 'deepspeed'\nconfig = '" + name + "'");
    EXPECT_EQ(to_json(with({}, file).engine.config->value, 0), R"({"stage": 3})") << name;
  }
}

TEST(Scenario, SharesHaveSeveralSpellings) {
  for (const char* text : {"{gpu=0.2,ram=0.8}", R"({"gpu": 0.2, "ram": 0.8})", "gpu=0.2, ram=0.8"}) {
    EXPECT_EQ(with({{"plan.kv", text}}).plan.kv, (Shares{0.2, 0.8, 0})) << text;
  }
  EXPECT_EQ(with({{"plan.kv", "RAM"}}).plan.kv, (Shares{0, 1, 0}));
  EXPECT_DOUBLE_EQ(with({{"plan.kv", "{gpu=0.333,ram=0.333,disk=0.333}"}}).plan.kv->back(), 1.0 / 3);
}

TEST(Scenario, BadSharesAreRefused) {
  EXPECT_THAT(refusal("plan.weights", "{gpu=0.2,ram=0.7}"), HasSubstr("sum to 0.9"));
  EXPECT_THAT(refusal("plan.weights.gpu", "0.2"), HasSubstr("sum to 0.2"));
  EXPECT_THAT(refusal("plan.weights", "{gpu=-1,ram=2}"), HasSubstr("between 0 and 1"));
  EXPECT_THAT(refusal("plan.weights", "{gpu=nan}"), HasSubstr("not a number"));
  EXPECT_THAT(refusal("plan.weights.cpu", "1"), HasSubstr("gpu, ram, disk"));
  EXPECT_THAT(refusal("plan.weights", "{gpu="), HasSubstr("not a TOML or JSON table"));
  for (const KeyValue& no_gpu :
       {KeyValue{"machine.gpu", "None"}, {"machine.device", "cpu"}, {"machine.budget", "1GiB"}}) {
    EXPECT_THAT(error_of([&] { with({no_gpu, {"plan.kv", "gpu"}}); }), HasSubstr("there is a gpu share"));
  }
}

TEST(Scenario, UnknownKeysGetTheNearestNames) {
  EXPECT_THAT(error_of([] { from_text("[machine]\nram_chanels = 2"); }),
              AllOf(HasSubstr("line 2"), HasSubstr("Did you mean machine.ram_channels")));
  EXPECT_THAT(refusal("job.ram", "1GiB"), HasSubstr("Did you mean machine.ram?"));
  EXPECT_THAT(error_of([] { from_text("[machin]\nram = 2"); }), HasSubstr("Did you mean machine"));
  EXPECT_THAT(error_of([] { from_text("[job]\nbatch = 2\nBatch = 3"); }), HasSubstr("given twice"));
  EXPECT_THAT(error_of([] { from_text("version = 2\nnovelty = 1"); }), HasSubstr("newer than"));
}

TEST(Scenario, DamageFromPastingIsNamed) {
  EXPECT_THAT(error_of([] { from_text("```toml\n[job]\n```"); }), HasSubstr("Markdown code fence"));
  EXPECT_THAT(error_of([] { from_text("[job]\nbatch\u00a0= 2"); }), HasSubstr("Line 2 has a no-break space"));
  EXPECT_EQ(from_text("machine.ram = \"8\u00a0GiB\"").machine.ram, 8 * gib);
}

TEST(Scenario, BadValuesAreRefused) {
  EXPECT_THAT(error_of([] { with({{"machine.ram", "64", "--ram"}}); }), HasSubstr("--ram: '64' has no unit"));
  EXPECT_THAT(refusal("machine.ram", "0GiB"), HasSubstr("above zero"));
  EXPECT_THAT(refusal("machine.disk_read", "0 GB/s"), HasSubstr("above zero"));
  EXPECT_THAT(refusal("machine.gpu", " "), HasSubstr("empty"));
  for (const char* count : {"0", "-1", "99999999999999999999999"}) {
    EXPECT_THAT(refusal("job.batch", count), HasSubstr("out of range")) << count;
  }
  EXPECT_THAT(refusal("job.batch", "1.5"), HasSubstr("not a whole number"));
  EXPECT_THAT(refusal("plan.attention_compute", "auto"), HasSubstr("gpu, cpu."));
  EXPECT_THAT(error_of([] { with({{"job.prompt", "0"}, {"job.output", "0"}}); }), HasSubstr("both 0"));
  EXPECT_THAT(error_of([] { read_scenario("", {}); }), HasSubstr("no model"));
  EXPECT_EQ(with({{"job.batch", "1000000"}, {"job.output", "1e6"}}).job.output, 1'000'000);
}

TEST(Scenario, TrainingKeysAreKeptAndWarnedOfInOtherJobs) {
  const Scenario given = with({{"job.kind", "train"},
                               {"job.sequence", "64"},
                               {"job.trainable", "LoRA:8"},
                               {"job.optimizer", "adam-8bit"},
                               {"job.learning_rate", "3e-4"},
                               {"plan.recompute", "auto"}});
  const Scenario again = read_scenario("", to_settings(given), ModelIs::optional);
  EXPECT_EQ(again.job.sequence, 64);
  EXPECT_EQ(again.job.lora_rank, 8);
  EXPECT_EQ(again.job.optimizer, Optimizer::adam_8bit);
  EXPECT_EQ(again.job.learning_rate, 3e-4);
  EXPECT_EQ(again.plan.recompute, Recompute::automatic);
  EXPECT_THAT(with({{"plan.recompute", "layer"}}).warnings.at(0), HasSubstr("does not use plan.recompute"));
  const Scenario harmless =
      with({{"machine.gpu_count", "1"}, {"plan.recompute", "none"}, {"machine.gpu", R"(["t4"])"}});
  EXPECT_TRUE(harmless.warnings.empty());
}

TEST(Scenario, EachKindKeepsItsOwnCounts) {
  const Scenario forward = with({{"job.kind", "forward"}, {"job.prompt", "64"}, {"job.output", "8"}});
  EXPECT_EQ(forward.job.sequence, 64);
  EXPECT_EQ(forward.job.prompt + forward.job.output, 0);
  EXPECT_THAT(forward.warnings, ElementsAre(HasSubstr("does not use job.output")));
  EXPECT_THAT(with({{"job.sequence", "8"}}).warnings, ElementsAre(HasSubstr("does not use job.sequence")));
}

TEST(Scenario, PathsStartFromTheFileAndNamesStayNames) {
  const TemporaryFolder folder;
  const std::string model = folder.write("my model", "");
  const auto name_in_file = [&](const std::string& name) {
    return with({}, folder.write("s.toml", "model.name = " + json_string(name))).model.name.text;
  };
  EXPECT_EQ(name_in_file("my model"), model);
  EXPECT_EQ(name_in_file("absent.gguf"), folder.path("absent.gguf"));
  EXPECT_EQ(name_in_file("opt-1.3b"), "opt-1.3b");
  EXPECT_EQ(with({{"model.name", "my model"}}, folder.path("s.toml")).model.name.text, "my model");
}

constexpr std::string_view every_key_toml = R"(
model = {name = "gpt2", weights = "int4", weights_size = "5.7 GB", experts = "fp8", kv = "q8_0", layers = 2}
job = {kind = "generate", batch = 8, prompt = 0, output = 3, depth = 7, attention = "plain"}
[machine]
gpu = "t4"
gpu_memory = "15 GB"
gpu_used = "0.3 GB"
pcie = "3.0 x8"
peer_link = "nvlink"
link_h2d = "14.4 GiB/s"
link_d2h = "7.77 GB/s"
cpu = "'a \"b\"'"
cpu_sockets = 2
cpu_cores = 4
cpu_isa = "amx"
cpu_clock = "2.3 GHz"
ram = "1 TB"
ram_used = "0 B"
ram_kind = "DDR4"
ram_channels = 6
ram_bandwidth = "60 GB/s"
disk_read = "1 GB/s"
disk_write = "9 MB/s"
disk_size = "1 TB"
network = "10 Gbps"
device = "cuda"
budget = "200 MiB"
runtime = "spillcast"
os = "wsl"
price = 9.5
[plan]
weights = {gpu = 0.1, ram = 0.2, disk = 0.7}
experts = "disk"
kv = "ram"
activations = "gpu"
spilled_compute = "auto"
attention_compute = "cpu"
host_memory = "pinned"
prefetch = 0
slice = 2)";

TEST(Scenario, EveryKeyIsWrittenAndReadBack) {
  const Scenario scenario = from_text(every_key_toml);
  const std::string toml = to_toml(scenario);
  for (const Scenario& copy :
       {from_text(toml), from_text(to_json(to_value(scenario))), with(to_settings(scenario))}) {
    EXPECT_EQ(to_toml(copy), toml);
    EXPECT_EQ(copy.given_keys, scenario.given_keys);
    EXPECT_EQ(copy.machine.link_h2d, 14.4 * gib);
    EXPECT_EQ(copy.machine.ram, 1024 * gib);
    EXPECT_EQ(copy.machine.disk_size, 1'000'000'000'000);
    EXPECT_EQ(copy.machine.cpu->text, "'a \"b\"'");
  }
}

TEST(Scenario, FlagsFollowTheMembersAndAreQuoted) {
  Scenario scenario = with({{"model.name", "a b;c"}});
  scenario.plan.weights = Shares{0.5, 0.5, 0};
  scenario.plan.host_memory = HostMemory::mmap;
  EXPECT_EQ(to_flags(scenario),
            "--model 'a b;c' --batch 1 --prompt 512 --output 128 --set 'plan.weights={gpu=0.5,ram=0.5}' "
            "--set plan.host_memory=mmap");
}

TEST(Scenario, TheManualNamesEveryKey) {
  const std::string manual = read_text_file(source_path("docs/scenario.md"), mib);
  for (const ScenarioKey& key : scenario_keys()) {
    const std::string name = std::string(key.name.substr(key.name.find('.') + 1)) + "`";
    EXPECT_NE(manual.find(name), std::string::npos) << key.name;
  }
}

}  // namespace
}  // namespace spillcast
