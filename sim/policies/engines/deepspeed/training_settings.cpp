#include <fmt/format.h>

#include "sim/policies/engines/deepspeed/training.hpp"

namespace spillcast::pytorch {
namespace {

/// The configuration's number, or the trainer's flag where that is absent or "auto".
std::optional<std::int64_t> count_in(const Field& config, std::string_view key, const ArgParse& args,
                                     std::string_view flag) {
  const std::optional<Field> field = config.find(key);
  if (field && !is_auto(*field)) return field->integer(1, 1'000'000'000);
  return flag.empty() ? std::nullopt : args.integer(flag, 1);
}

/// DeepSpeed asks that the batch be the product of the micro-batch, the passes and the ranks.
void take_batch(Scenario& scenario, const ArgParse& args, const Field& config, std::int64_t ranks) {
  std::optional<std::int64_t> batch = count_in(config, "train_batch_size", args, "");
  std::optional<std::int64_t> each =
      count_in(config, "train_micro_batch_size_per_gpu", args, "--per-device-train-batch-size");
  const std::optional<std::int64_t> passes =
      count_in(config, "gradient_accumulation_steps", args, "--gradient-accumulation-steps");
  if (!each && passes && !batch && !scenario.given("job.batch")) each = scenario.job.micro_batch.value_or(1);
  if (each && (passes || (!batch && !scenario.given("job.batch")))) {
    const std::int64_t product = checked_product(*each, passes.value_or(1) * ranks);
    if (batch.value_or(product) != product) {
      throw config.at("train_batch_size")
          .error(fmt::format("it is not {} samples x {} passes x {} GPUs", *each, *passes, ranks),
                 fmt::format("Make it {}, or leave it out.", product));
    }
    batch = product;
  }
  Job& job = scenario.job;
  take_count(scenario, "job.batch", job.batch, batch);
  if (!each && passes) {
    if (job.batch % (*passes * ranks) != 0) {
      throw bad_input(
          "gradient_accumulation_steps",
          fmt::format("a batch of {} does not divide into {} passes on {} GPUs", job.batch, *passes, ranks),
          fmt::format("Use a batch of {}.", round_up(job.batch, *passes * ranks)));
    }
    each = job.batch / (*passes * ranks);
  }
  if (!each) return;
  job.micro_batch = job.micro_batch.value_or(*each);
  take_count(scenario, "job.micro_batch", *job.micro_batch, each);
}

void take_optimizer(Scenario& scenario, const Field& table) {
  const std::optional<Field> type = table.find("type");
  if (!type || scenario.given("job.optimizer")) return;
  const std::string name = lower_case(type->text());
  if (name == "sgd") {
    const std::optional<Field> settings = table.find("params");
    scenario.job.optimizer = settings && settings->find("momentum") ? Optimizer::momentum : Optimizer::sgd;
  } else if (name == "lion" || name == "adagrad") {
    // Each keeps one fp32 state for a weight.
    scenario.job.optimizer = Optimizer::momentum;
  }
  scenario.mark_given("job.optimizer");
}

void read_optimizer_offload(const Field& table, ZeroTraining& training, std::vector<std::string>& warnings) {
  warn_of_other_keys(table,
                     "device pin_memory nvme_path buffer_count pipeline_read pipeline_write fast_init ratio",
                     warnings);
  training.optimizer = offload_tier(table);
  training.pin_optimizer = is_on(table, "pin_memory", training.pin_optimizer);
  training.pipelined = is_on(table, "pipeline_read") || is_on(table, "pipeline_write");
  if (const std::optional<Field> count = table.find("buffer_count"))
    training.swap_buffers = count->integer(1, 1 << 20);
  if (const std::optional<Field> ratio = table.find("ratio"); ratio && ratio->number() < 1)
    warnings.push_back(ratio->where() +
                       ": a part of the update on the GPU is not modelled, so all is offloaded");
  if (training.optimizer == Tier::disk && training.stage < 3) {
    throw table.error("only stage 3 can keep the optimizer on a disk",
                      "Set stage to 3, or the device to cpu.");
  }
  if (training.stage == 0) {
    warnings.push_back(table.where() + ": stage 0 offloads nothing, so this has no effect");
    training.optimizer = Tier::gpu;
  }
}

}  // namespace

ZeroTraining zero_training(const EngineRequest& request, std::vector<std::string>& warnings) {
  const EngineSpec& engine = request.scenario.engine;
  const EngineConfig document = deepspeed_config(engine);
  const Field config(document.value, document.where);
  ZeroTraining training{
      .pin_optimizer = engine.since(2026, 8),
      .checkpoints = deepspeed_args(engine).boolean("--gradient-checkpointing").value_or(false)};
  if (const std::optional<Field> bf16 = config.find("bf16"))
    training.narrow_masters = is_on(*bf16, "bf16_master_weights_and_grads");
  const std::optional<Field> zero = config.find("zero_optimization");
  if (!zero) return training;
  if (const std::optional<Field> stage = zero->find("stage")) training.stage = stage->integer(0, 3);
  training.overlaps = is_on(*zero, "overlap_comm", training.stage == 3);
  const std::int64_t hidden = hidden_size(request.model->graph);
  read_count(*zero, "reduce_bucket_size", training.gradient_bucket, hidden * hidden);
  read_count(*zero, "sub_group_size", training.group, training.group);
  if (const std::optional<Field> offload = zero->find("offload_optimizer")) {
    read_optimizer_offload(*offload, training, warnings);
  } else if (training.stage > 0 && is_on(*zero, "cpu_offload")) {
    training.optimizer = Tier::ram;
  }
  return training;
}

void prepare_zero_training(Scenario& scenario, const ArgParse& args, const Field& config,
                           std::int64_t ranks) {
  Job& job = scenario.job;
  take_batch(scenario, args, config, ranks);
  take_count(scenario, "job.sequence", job.sequence, args.integer("--max-seq-length", 1));
  take_count(scenario, "job.trainable", job.lora_rank, args.integer("--lora-rank", 1, 4096));
  if (const std::optional<Field> optimizer = config.find("optimizer")) take_optimizer(scenario, *optimizer);
  for (const std::string_view flag : {"--bf16", "--fp16"}) {
    if (args.boolean(flag).value_or(false))
      take_dtype(scenario, {std::string(flag.substr(2)), args.line().where});
  }
}

}  // namespace spillcast::pytorch
