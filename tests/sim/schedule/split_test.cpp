#include <gmock/gmock.h>

#include <algorithm>

#include "sim/forecast/figures.hpp"
#include "sim/model/check_graph.hpp"
#include "sim/policies/split/tensor_shard.hpp"
#include "sim/schedule/footprint.hpp"
#include "sim/schedule/ranks.hpp"
#include "sim/schedule/schedule_trace.hpp"
#include "sim/schedule/verify.hpp"
#include "tests/sim/schedule/situations.hpp"
#include "tests/support/errors.hpp"

namespace spillcast {
namespace {

using testing::Contains;
using testing::HasSubstr;

// A block of Llama 2 7B has 4 x 4096 x 4096 + 3 x 4096 x 11008 weights of two bytes, beside its two norms.
constexpr double block_bytes = 404'750'336;
constexpr double table_bytes = 2.0 * 32000 * 4096;
const std::string llama =
    "model.name=llama-2-7b model.layers=8 machine.gpu=a100-80gb-sxm machine.ram=256GiB "
    "machine.link_h2d=25GB/s machine.link_d2h=25GB/s machine.ram_bandwidth=400GB/s ";
// The hidden state of this prompt.
const std::string prompt = llama + "job.prompt=1024 job.output=1 ";
constexpr double hidden_state = 1024 * 4096 * 2;
// A step streams every block and the head, and one row of the embedding.
const std::string streamed = llama + "job.prompt=0 job.output=20 plan.weights=ram ";
constexpr double streamed_bytes = 8 * block_bytes + table_bytes;
// TCP's data is 1,448 bytes of a frame's 1,538.
constexpr double gigabit = 1e9 / 8 * 1448 / 1538;

Forecast verified(const std::string& settings) {
  Forecast result = forecast(situation_from(settings));
  EXPECT_TRUE(result.fits) << settings;
  EXPECT_EQ(verify(result.schedule), std::nullopt) << settings;
  return result;
}

double step_seconds(const std::string& settings) {
  return verified(settings).total().seconds / 20;
}

/// The first step of that kind in the first phase.
double seconds_of(StepKind kind, const std::string& settings) {
  const Forecast result = verified(settings);
  for (const StepRecord& record : result.timings.at(0).typical) {
    if (result.schedule.phases[0].steps[record.step].kind == kind) return record.end - record.start;
  }
  return 0;
}

double weights_in(const Forecast& result, std::size_t memory) {
  return static_cast<double>(
      footprints(result.schedule).at(memory).roles[static_cast<std::size_t>(Role::weight)]);
}

const Tensor& tensor_named(const Graph& graph, std::string_view name) {
  return graph.tensors.at(std::ranges::find(graph.tensors, name, &Tensor::name) - graph.tensors.begin());
}

TEST(Split, ATensorSplitDividesAllButTheNorms) {
  const Forecast result = verified(prompt + "machine.gpu_count=4 plan.split=tensor");
  EXPECT_EQ(weights_in(result, 0), (8 * block_bytes + 2 * table_bytes) / 4 + 17 * 4096 * 2);
  // Two for each block, the embedding's and the chosen token's.
  EXPECT_EQ(std::ranges::count(result.schedule.phases[0].steps, StepKind::all_reduce, &Step::kind), 18);
}

TEST(Split, RanksBeyondTheKeyHeadsRepeatThem) {
  const Graph whole = situation_from("model.name=llama-3-70b model.layers=1").model->graph;
  const Graph part = tensor_shard(whole, 16).graph;
  EXPECT_EQ(tensor_named(part, "blk.0.attn_q.weight").rows, 4 * 128);
  EXPECT_EQ(tensor_named(part, "blk.0.kv").columns, 2 * 128);
  // Of 8 groups on 3 ranks, the fullest has 3.
  EXPECT_EQ(tensor_named(tensor_shard(whole, 3).graph, "blk.0.attn_output.weight").columns, 3 * 8 * 128);
}

TEST(Split, EveryFamilysShardIsAValidGraph) {
  for (const std::string name : {"gpt2", "opt-6.7b", "gemma-2-9b", "qwen3-30b-a3b", "deepseek-v3",
                                 "gpt-oss-20b", "falcon-40b", "mixtral-8x7b"}) {
    const Graph whole = situation_from("model.layers=4 model.name=" + name).model->graph;
    for (const std::int32_t ways : {2, 3, 12}) {
      const Shard shard = tensor_shard(whole, ways);
      EXPECT_NO_THROW(check_graph(shard.graph, name));
      EXPECT_EQ(shard.partials.size(), 2 * 4 + 2) << name;
    }
  }
}

// Each of four ranks passes on 2 x 3/4 of the tensor, in six hops.
TEST(Split, AnAllReduceRunsRoundARing) {
  const std::string four = prompt + "machine.gpu_count=4 plan.split=tensor machine.peer_link=";
  EXPECT_NEAR(seconds_of(StepKind::all_reduce, four + "nvlink"),
              6.6e-6 + 6 * 0.6e-6 + 1.5 * hidden_state / (0.85 * 0.94 * 300e9), 1e-8);
  EXPECT_NEAR(seconds_of(StepKind::all_reduce, four + "pcie-p2p"),
              6.6e-6 + 6 * 1e-6 + 1.5 * hidden_state / (0.73 * 25e9), 1e-8);
  // Through RAM, all four write and read what they pass on.
  EXPECT_NEAR(seconds_of(StepKind::all_reduce, four + "pcie machine.ram_bandwidth=50GB/s"),
              6.6e-6 + 6 * 2e-6 + 4 * 2 * 1.5 * hidden_state / 50e9, 1e-8);
}

// However many GPUs a machine has, 2 x 3/4 of the tensor crosses its network link, in 2 x 2 hops.
TEST(Split, AnAllReduceAcrossMachinesWaitsForTheNetwork) {
  const std::string cluster =
      prompt +
      "machine.gpu_count=2 machine.peer_link=nvlink machine.nodes=4 machine.network=25Gb/s "
      "machine.network_latency=20us plan.split=tensor plan.node_split=tensor";
  EXPECT_NEAR(seconds_of(StepKind::all_reduce, cluster),
              6.6e-6 + 2 * 0.6e-6 + 4 * 20e-6 + 1.5 * hidden_state / (25 * gigabit), 1e-8);
  const Account total = verified(cluster).total();
  EXPECT_EQ(bottleneck_of(total), Resource::network);
  EXPECT_NEAR(total.busy[Resource::network], 17 * 1.5 * hidden_state / (25 * gigabit), 1e-7);
}

TEST(Split, ASendTakesItsLinksTime) {
  const std::string layers = prompt + "plan.split=layers ";
  EXPECT_NEAR(seconds_of(StepKind::send, layers + "machine.gpu_count=2"), 5e-6 + hidden_state / 25e9, 1e-8);
  EXPECT_NEAR(seconds_of(StepKind::send, layers + "machine.gpu_count=2 machine.peer_link=nvlink"),
              2.5e-6 + hidden_state / (0.94 * 300e9), 1e-8);
  EXPECT_NEAR(seconds_of(StepKind::send, layers + "machine.nodes=2 machine.network=1Gbit/s"),
              50e-6 + hidden_state / gigabit, 1e-8);
}

TEST(Split, RanksStreamSideBySideUntilSomethingIsShared) {
  const std::string four = streamed + "machine.gpu_count=4 machine.peer_link=nvlink plan.split=tensor ";
  EXPECT_NEAR(step_seconds(four) / (streamed_bytes / 4 / 25e9), 1, 0.02);
  EXPECT_NEAR(step_seconds(four + "machine.gpus_per_root=2") / (streamed_bytes / 2 / 25e9), 1, 0.02);
  EXPECT_NEAR(step_seconds(four + "machine.ram_bandwidth=40GB/s") / (streamed_bytes / 40e9), 1, 0.02);
  EXPECT_EQ(bottleneck_of(verified(four + "machine.ram_bandwidth=40GB/s").total()), Resource::ram);
  const std::string from_disk = "plan.weights=disk machine.disk_read=1GB/s ";
  EXPECT_NEAR(step_seconds(four + from_disk) / (streamed_bytes / 1e9), 1, 0.02);
  EXPECT_NEAR(
      step_seconds(four + from_disk + "machine.nodes=2 machine.network=100Gb/s plan.node_split=tensor") /
          (streamed_bytes / 2e9),
      1, 0.02);
}

TEST(Split, DataRanksShareOneCopyInRam) {
  const std::string four = streamed + "machine.gpu_count=4 plan.split=data job.batch=7";
  const Forecast result = verified(four);
  EXPECT_EQ(result.schedule.batch.sequences, 2);
  EXPECT_EQ(weights_in(result, 1), 8 * block_bytes + 2 * table_bytes + 17 * 4096 * 2);
  EXPECT_NEAR(step_seconds(four) / (streamed_bytes / 25e9), 1, 0.02);
}

// Eight slices through four stages take 8 + 3 turns, where one GPU needs 8 x 4.
TEST(Split, APipelineFillsAndDrains) {
  const std::string job = prompt + "job.batch=8 plan.slice=1 ";
  const double one = verified(job).total().seconds;
  EXPECT_NEAR(
      verified(job + "machine.gpu_count=4 machine.peer_link=nvlink plan.split=layers").total().seconds / one,
      11.0 / 32, 0.015);
}

TEST(Split, CpusOfSeveralMachinesAddTheirBandwidthOnlyByTensors) {
  const std::string cpu =
      "model.name=llama-2-7b model.layers=8 machine.gpu=none machine.cpu_cores=32 "
      "machine.ram_bandwidth=20GB/s job.prompt=0 job.output=20 ";
  const double one = step_seconds(cpu);
  const std::string four = cpu + "machine.nodes=4 machine.network=100Gb/s plan.split=";
  EXPECT_NEAR(step_seconds(four + "layers") / one, 1, 0.01);
  EXPECT_NEAR(step_seconds(four + "tensor") / one, 0.25, 0.01);
}

TEST(Split, AMixedBoxDividesLayersByMemoryAndTensorsAlike) {
  const std::string box =
      R"(model.name=llama-2-7b machine.gpu=["rtx-3090","rtx-3060"] job.prompt=0 job.output=20 )";
  const Forecast layers = verified(box + "plan.split=layers");
  // The first has 23.55 of the 35.1 GiB that are usable, and so the embedding and 21.7 blocks.
  EXPECT_NEAR(weights_in(layers, 0), 22 * block_bytes + table_bytes, 1e6);
  EXPECT_NEAR(weights_in(layers, 1), 10 * block_bytes + table_bytes, 1e6);
  EXPECT_EQ(step_seconds(box + "plan.split=tensor"),
            step_seconds(box + "machine.gpu=rtx-3060 machine.gpu_count=2 plan.split=tensor"));
}

TEST(Split, TheDefaultSuitsTheLinks) {
  EXPECT_EQ(verified(llama + "machine.gpu_count=4 machine.peer_link=nvlink").schedule.execution.ranks, 4);
  // 756 GiB needs two machines of 640, which a slow network joins by layers.
  const Schedule large =
      verified(
          "model.name=llama-3.1-405b machine.gpu=h100-80gb-sxm machine.gpu_count=8 machine.peer_link=nvlink "
          "machine.nodes=64 machine.network=10Gb/s job.batch=32 job.output=2 plan.split=tensor")
          .schedule;
  EXPECT_EQ(hosts_in(large), 2);
  EXPECT_EQ(large.execution.replicas, 32);
  EXPECT_THAT(verified(llama + "machine.gpu_count=4 plan.split=data job.batch=2").assumptions,
              Contains(HasSubstr("Only 2 of the 4 GPUs")));
}

TEST(Split, VerifyFindsAMissingAllReduce) {
  Schedule schedule = verified(prompt + "machine.gpu_count=2 plan.split=tensor").schedule;
  std::ranges::find(schedule.phases[0].steps, StepKind::all_reduce, &Step::kind)->kind =
      StepKind::reduce_scatter;
  EXPECT_THAT(verify(schedule).value_or(""),
              HasSubstr("reads token_embd before a collective has completed it"));
}

TEST(Split, ATraceHasLanesForEachStage) {
  const Situation situation =
      situation_from(prompt + "machine.gpu_count=2 machine.nodes=2 plan.split=layers");
  const Schedule schedule = forecast(situation).schedule;
  const Trace trace =
      trace_of(schedule, situation.machine(), simulate_unrolled(schedule, situation.machine(), 1000).steps);
  std::vector<std::string> groups;
  for (const Lane& lane : trace.lanes()) {
    if (lane.kind == LaneKind::compute) groups.push_back(lane.group);
  }
  EXPECT_THAT(groups, testing::ElementsAre("Machine 0 GPU 0", "Machine 0 GPU 1", "Machine 1 GPU 0",
                                           "Machine 1 GPU 1"));
}

TEST(Split, MistakesAreNamed) {
  const auto mistake = [](const std::string& settings) {
    return error_of([&] { forecast(situation_from(settings)); });
  };
  EXPECT_THAT(mistake(llama + "machine.nodes=2 plan.replicas=3"), HasSubstr("plan.replicas"));
  EXPECT_THAT(mistake("model.name=resnet-18 machine.gpu_count=2 plan.split=tensor"),
              HasSubstr("only a language model"));
}

}  // namespace
}  // namespace spillcast
