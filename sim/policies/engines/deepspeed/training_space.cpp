#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/planner/training_space.hpp"
#include "sim/policies/engines/deepspeed/training.hpp"

namespace spillcast::pytorch {
namespace {

struct ZeroLevel {
  const char* name;
  std::int64_t stage;
  Tier optimizer;
  Tier weights;
};

/// The ways to train, from the one that keeps most on the GPU.
constexpr std::array<ZeroLevel, 5> levels{{
    {"Keep everything on the GPU", 1, Tier::gpu, Tier::gpu},
    {"Offload the optimizer to RAM (ZeRO-Offload)", 2, Tier::ram, Tier::gpu},
    {"Offload the optimizer and the weights to RAM", 3, Tier::ram, Tier::ram},
    {"Offload the optimizer to the disk, and the weights to RAM (ZeRO-Infinity)", 3, Tier::disk, Tier::ram},
    {"Offload the optimizer and the weights to the disk (ZeRO-Infinity)", 3, Tier::disk, Tier::disk},
}};

/// Small enough to leave the GPU to activations, and large enough that a copy runs at the link's rate.
constexpr std::int64_t lean_bucket = 50'000'000;

Value offload_to(Tier tier, const Value& given) {
  Value table = Value::object().set("device", tier == Tier::ram ? "cpu" : "nvme").set("pin_memory", true);
  const Value* path = given.find("nvme_path");
  if (tier == Tier::disk) table.set("nvme_path", path != nullptr ? *path : "offload");
  return table;
}

constexpr std::string_view trainer_flags =
    "--gradient-checkpointing --per-device-train-batch-size --gradient-accumulation-steps";

/// One that the job names is kept. One that DeepSpeed's own settings name is among those to be chosen.
std::vector<std::int64_t> micro_batches_of(const Situation& base, const planner::Aims& aims,
                                           std::int64_t ranks) {
  const Scenario& scenario = base.scenario;
  const ArgParse args = deepspeed_args(scenario.engine);
  const Value config = deepspeed_config(scenario.engine).value;
  const auto states = [&](std::string_view key, std::string_view flag) {
    return args.has(flag) || (config.find(key) != nullptr && config.find(key)->text() != "auto");
  };
  const bool engine_says = states("train_micro_batch_size_per_gpu", "--per-device-train-batch-size") ||
                           states("gradient_accumulation_steps", "--gradient-accumulation-steps");
  if (scenario.job.micro_batch && !engine_says)
    return {std::min(*scenario.job.micro_batch, scenario.job.batch / ranks)};
  return aims.throughput ? planner::rising_counts(1024) : planner::micro_batches(scenario.job.batch / ranks);
}

/// `config` with that stage and those offloads, and the rest of its settings.
Value at_level(Value config, const ZeroLevel& level, const EngineRequest& request) {
  const Value given = table_in(config, "zero_optimization");
  Value zero = without_keys(given, "offload_param offload_optimizer cpu_offload");
  zero.set("stage", level.stage).set("overlap_comm", true).set("reduce_bucket_size", lean_bucket);
  if (level.optimizer != Tier::gpu) {
    Value table = offload_to(level.optimizer, table_in(given, "offload_optimizer"));
    // A pipeline holds three groups of four tensors each.
    if (level.optimizer == Tier::disk)
      table.set("pipeline_read", true).set("pipeline_write", true).set("buffer_count", 12);
    zero.set("offload_optimizer", std::move(table));
  }
  if (level.weights != Tier::gpu) {
    Value table = offload_to(level.weights, table_in(given, "offload_param"));
    std::int64_t largest = 0;
    for (const Tensor& tensor : request.model->graph.tensors)
      largest = std::max(largest, tensor.is_weight() ? tensor.values() : 0);
    if (level.weights == Tier::disk) table.set("buffer_size", round_up(largest, mib));
    zero.set("offload_param", std::move(table));
  }
  if (level.optimizer == Tier::disk) {
    zero.set("sub_group_size", 100'000'000);
    config.set("aio", with_deep_queue(table_in(config, "aio")));
  }
  return config.set("zero_optimization", std::move(zero));
}

}  // namespace

std::vector<std::vector<Change>> zero_training_changes(const EngineRequest& request) {
  const EngineSpec& engine = request.scenario.engine;
  const KeyValue checkpointing{"engine.args", deepspeed_args(engine).with("--gradient-checkpointing", {})};
  std::vector<Change> offloads;
  std::vector<Change> with_checkpoints{{"Compute activations again", {checkpointing}}};
  for (const ZeroLevel& level : std::span(levels).subspan(1)) {
    const KeyValue config{"engine.config",
                          to_json(at_level(deepspeed_config(engine).value, level, request), 0)};
    offloads.push_back({level.name, {config}});
    with_checkpoints.push_back(
        {std::string(level.name) + ", and compute activations again", {config, checkpointing}});
  }
  return {offloads, with_checkpoints};
}

std::vector<planner::Kind> zero_training_kinds(const Situation& base, const planner::Aims& aims,
                                               Bytes margin) {
  const std::int64_t ranks = std::int64_t{zero_settings(base.engine_request()).ranks} * base.machine().nodes;
  const ArgParse given = deepspeed_args(base.scenario.engine);
  const std::vector<std::int64_t> sizes = micro_batches_of(base, aims, ranks);
  const std::string other_flags = to_text(given.without(trainer_flags));
  const bool one_pass = aims.throughput;
  const bool was_checkpointed = given.has("--gradient-checkpointing");
  const bool flags_size_the_batch =
      given.has("--per-device-train-batch-size") || given.has("--gradient-accumulation-steps");
  std::vector<planner::Kind> kinds;
  for (const ZeroLevel& level : levels) {
    planner::Kind& kind = kinds.emplace_back(planner::Kind{level.name});
    const auto checkpoints = planner::add_dial<std::string>(kind, {"--gradient_checkpointing", ""});
    const std::size_t size = planner::add_fill(kind, std::ssize(sizes) - 1);
    const Value leveled =
        at_level(deepspeed_config(base.scenario.engine).value, level, base.engine_request());
    const auto situation = [=](const planner::Point& point) {
      const std::int64_t each = sizes[point[size]];
      const std::int64_t batch = one_pass ? each * ranks : base.scenario.job.batch;
      const std::int64_t passes = batch / ranks / each;
      Value config = leveled;
      config.set("train_batch_size", batch).set("train_micro_batch_size_per_gpu", each);
      config.set("gradient_accumulation_steps", passes);
      // The Trainer stops if its flags and the configuration disagree.
      const std::string sizing =
          flags_size_the_batch
              ? fmt::format("--per_device_train_batch_size {} --gradient_accumulation_steps {}", each, passes)
              : "";
      Situation trial = planner::with_args(planner::with_config(base, std::move(config), batch),
                                           planner::spaced({other_flags, checkpoints(point), sizing}), batch);
      if (trial.scenario.engine.args->text.empty()) trial.scenario.engine.args.reset();
      trial.scenario.job.micro_batch = each;
      return trial;
    };
    kind.situation = situation;
    // The configuration that is printed does not hold the flags that were chosen with it.
    kind.title = [=, name = kind.name](const Situation& found, const Forecast& /*forecast*/) {
      const std::string all = found.scenario.engine.args ? found.scenario.engine.args->text : "";
      const std::string chosen(trim(std::string_view(all).substr(other_flags.size())));
      const bool dropped = was_checkpointed && !chosen.starts_with("--gradient_checkpointing");
      return fmt::format("{}{}{}{}", name, chosen.empty() ? "" : ", with ", chosen,
                         dropped ? ", without --gradient_checkpointing" : "");
    };
    kind.fits = [=](const planner::Point& point) { return planner::fits_memories(situation(point), margin); };
  }
  return kinds;
}

}  // namespace spillcast::pytorch
