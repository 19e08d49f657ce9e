#include "api/stream.hpp"
#include "executor/probes/gpu_probes.hpp"
#include "tests/executor/cuda/device/doubled/fixture.hpp"
#include "tests/support/program.hpp"
#include "tests/support/real_models.hpp"

namespace spillcast {
namespace {

Outcome run_tiny(const std::string& environment, const std::string& flags) {
  return run_shell(environment + " spillcast run --json --output 2 --model " +
                   shell_quoted(source_path("tests/data/oracles/opt")) + " " + flags);
}

TEST(CudaCommands, RunChoosesTheGpuUnlessToldOtherwise) {
  use_double();
  const Outcome chosen = run_tiny("", "--set plan.weights=ram");
  ASSERT_EQ(chosen.status, 0) << chosen.err;
  const Value result = chosen.json();
  EXPECT_THAT(result.find("device")->text(), HasSubstr("test double"));
  EXPECT_EQ(result.find("comparison")->find("steps_unmatched")->integer(), 0);
  for (const char* flags : {"--device cpu", "--gpu none"})
    EXPECT_THAT(run_tiny("", flags).json().find("device")->text(), HasSubstr("CPU ("));
  EXPECT_THAT(run_tiny("", "--budget 9GiB").err, HasSubstr("too little GPU memory is free"));
}

TEST(CudaCommands, ABrokenPluginIsAnErrorIfAskedForAndElseAWarning) {
  const std::string broken = "SPILLCAST_CUDA_PLUGIN=" + shell_quoted(binary_path("none.so"));
  const Outcome asked = run_tiny(broken, "--device cuda");
  EXPECT_EQ(asked.status, 1);
  EXPECT_THAT(asked.err, HasSubstr("cannot be loaded"));
  EXPECT_THAT(run_tiny(broken, "").out, HasSubstr("The CPU is used"));
}

TEST(CudaCommands, ABuildWithoutThePluginSaysSo) {
  const TemporaryFolder folder;
  const std::string bin = shell_quoted(folder.path("bin"));
  const Outcome outcome =
      run_shell("mkdir " + bin + " && cp \"$(command -v spillcast)\" " + bin +
                " && SPILLCAST_CUDA_PLUGIN= " + bin + "/spillcast run --model gpt2 --device cuda");
  EXPECT_THAT(outcome.err, HasSubstr("built without CUDA"));
}

#ifndef __SANITIZE_ADDRESS__
TEST(CudaCommands, RealGpt2GivesTheTokensOfTheCpu) {
  REQUIRE_MODEL("gpt2");
  use_double();
  const auto tokens_on = [](const char* device) {
    const Outcome outcome =
        run_spillcast({"run", "--json", "--model", real_model_path("gpt2"), "--device", device, "--budget",
                       "300MiB", "--text", "The capital of France is", "--output", "4"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return to_json(*outcome.json().find("tokens"));
  };
  EXPECT_EQ(tokens_on("cuda"), tokens_on("cpu"));
}

TEST(CudaCommands, TheProbesFillAProfileThatTheMachineTakesUp) {
  use_double();
  CudaCard card = cuda_plugin().card();
  // The double copies with memcpy, which is far below this link's 352 GB/s.
  card.sheet.pcie = "nvlink-c2c";
  card.context_bytes = 500 * mib;
  Profile profile;
  Status status;
  EXPECT_THAT(probe_transfers(card, 0.01, profile, status),
              ::testing::Contains(HasSubstr("below the card's ability")));
  expect_clean();
  const TemporaryFolder folder;
  const Situation situation = situation_from(std::string(cuda_machine) + " model.name=gpt2 machine.profile=" +
                                             folder.write("box.toml", to_toml(profile)));
  const Machine& machine = situation.machine();
  const Link& link = machine.gpus.front().link;
  EXPECT_EQ(machine.gpus.front().memory.runtime, 500 * mib);
  EXPECT_NEAR(link.duplex_share, profile.costs.at(Cost::link_duplex), 0.01);
  for (const auto& [cost, value] : {std::pair{Cost::link_latency, link.latency_s},
                                    {Cost::pageable_h2d, link.staged_h2d_bytes_per_s},
                                    {Cost::pageable_d2h, link.staged_d2h_bytes_per_s},
                                    {Cost::zero_copy, link.zero_copy_bytes_per_s},
                                    {Cost::managed_fault, machine.driver.fault_s},
                                    {Cost::launch, machine.driver.launch_s},
                                    {Cost::synchronize, machine.driver.synchronize_s}}) {
    EXPECT_NEAR(value / profile.costs.at(cost), 1, 1e-3) << name_of(cost);
  }
}
#endif

TEST(CudaCommands, ACallersKernelGetsEachChunkOnceOnTheStream) {
  std::string content(1'000'003, 0);
  for (std::size_t index = 0; index < content.size(); ++index)
    content[index] = static_cast<char>(index % 251);
  const TemporaryFolder folder;
  const std::string path = folder.write("data", content);
  use_double(3);
  std::string copy(content.size(), 0);
  std::int64_t seen = 0;
  stream_file(path, {.budget = 256 * kib, .machine = {{"machine.device", "cuda"}}}, [&](const Chunk& chunk) {
    seen += chunk.bytes;
    EXPECT_EQ(cudaMemcpyAsync(&copy[chunk.offset], chunk.data, chunk.bytes, cudaMemcpyDeviceToHost,
                              static_cast<cudaStream_t>(chunk.cuda_stream)),
              cudaSuccess);
  });
  EXPECT_EQ(seen, std::ssize(content));
  EXPECT_TRUE(copy == content);
  expect_clean();
}

}  // namespace
}  // namespace spillcast
