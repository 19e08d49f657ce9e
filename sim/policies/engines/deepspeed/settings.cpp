#include "sim/policies/engines/deepspeed/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "sim/model/network/network.hpp"
#include "sim/policies/engines/deepspeed/training.hpp"

namespace spillcast::pytorch {
namespace {

using Values = FlagGroup::Values;

constexpr std::array<FlagGroup, 6> flags{{
    {"--num-gpus=--nproc-per-node --model=--model-name-or-path --batch-size --prompt-len --gen-len "
     "--pin-memory --quant-bits "
     "--deepspeed-config=--deepspeed --offload-dir --loops --log-file --verbose --output-file --local-rank "
     "--master-port --master-addr"},
    {"--cpu-offload --disk-offload --kv-offload --pin-kv-cache --use-gds --dummy --half-precision",
     Values::none},
    // Those of transformers' Trainer, and of the scripts around it.
    {"--per-device-train-batch-size --gradient-accumulation-steps --max-seq-length=--cutoff-len "
     "--lora-rank=--lora-r --output-dir --learning-rate --num-train-epochs --max-steps --logging-steps "
     "--save-steps --warmup-steps --warmup-ratio --weight-decay --lr-scheduler-type --dataset-name --seed"},
    {"--gradient-checkpointing --bf16 --fp16 --do-train --bind-cores-to-rank", Values::optional},
    {"--num-nodes --hostfile --include --exclude --quant-group-size", Values::one,
     FlagGroup::Effect::not_modelled},
    {"--async-kv-offload", Values::none, FlagGroup::Effect::not_modelled},
}};

// The keys that are read, and those that bear on neither speed nor memory.
constexpr std::string_view top_keys =
    "zero_optimization aio fp16 bf16 bfloat16 weight_quantization train_batch_size "
    "train_micro_batch_size_per_gpu "
    "gradient_accumulation_steps gradient_clipping optimizer scheduler steps_per_print wall_clock_breakdown "
    "zero_allow_untested_optimizer";
constexpr std::string_view zero_keys =
    "stage offload_param stage3_prefetch_bucket_size stage3_max_live_parameters stage3_max_reuse_distance "
    "stage3_param_persistence_threshold stage3_model_persistence_threshold offload_optimizer overlap_comm "
    "contiguous_gradients reduce_bucket_size reduce_scatter sub_group_size "
    "allgather_bucket_size allgather_partitions round_robin_gradients cpu_offload "
    "stage3_gather_16bit_weights_on_model_save";

enum class Device : std::uint8_t { none, cpu, nvme };

constexpr auto names_of(Device /*tag*/) {
  return name_list("none", "cpu", "nvme");
}

EngineConfig config_of(const EngineSpec& engine, const ArgParse& args) {
  if (engine.config) return *engine.config;
  const std::optional<TypedName> file = args.text("--deepspeed-config");
  if (!file) return {Value::object(), "engine.config"};
  return {parse_json(read_text_file(file->text, mib), printable(file->text)), file->text};
}

void read_offload(const Field& table, ZeroSettings& settings) {
  warn_of_other_keys(table, "device pin_memory nvme_path buffer_count buffer_size max_in_cpu",
                     settings.warnings);
  settings.offload = offload_tier(table);
  settings.pin_memory = is_on(table, "pin_memory", settings.pin_memory);
  if (const std::optional<Field> count = table.find("buffer_count"))
    settings.buffer_count = count->integer(1, 1 << 20);
  if (const std::optional<Field> size = table.find("buffer_size")) settings.buffer_size = size->integer(1);
  read_count(table, "max_in_cpu", settings.most_in_ram, settings.most_in_ram);
}

void read_zero(const Field& table, std::int64_t hidden, ZeroSettings& settings) {
  warn_of_other_keys(table, zero_keys, settings.warnings);
  settings.partitions = table.find("stage") && table.at("stage").integer(0, 3) == 3;
  read_count(table, "stage3_prefetch_bucket_size", settings.prefetch_bucket, hidden * hidden * 9 / 10);
  read_count(table, "stage3_param_persistence_threshold", settings.tensor_persistence, 10 * hidden);
  read_count(table, "stage3_model_persistence_threshold", settings.model_persistence, max_bytes);
  read_count(table, "stage3_max_live_parameters", settings.most_live, settings.most_live);
  read_count(table, "stage3_max_reuse_distance", settings.reuse_distance, settings.reuse_distance);
  const std::optional<Field> offload = table.find("offload_param");
  if (offload && settings.partitions) read_offload(*offload, settings);
  if (offload && !settings.partitions)
    settings.warnings.push_back(offload->where() + ": only stage 3 offloads weights, so this has no effect");
}

void read_aio(const Field& table, ZeroSettings& settings) {
  warn_of_other_keys(
      table, "block_size queue_depth thread_count intra_op_parallelism use_gds single_submit overlap_events",
      settings.warnings);
  const auto count = [&](std::string_view key, std::int64_t otherwise) {
    return table.find(key) ? table.at(key).integer(1) : otherwise;
  };
  settings.bytes_in_flight =
      checked_product(checked_product(count("block_size", mib), count("queue_depth", 8)),
                      count("intra_op_parallelism", count("thread_count", 1)));
  settings.direct_to_gpu = is_on(table, "use_gds", settings.direct_to_gpu);
}

/// What the example writes into its configuration.
void read_script_flags(const ArgParse& args, std::int64_t hidden, ZeroSettings& settings) {
  settings.cache_in_ram = args.has("--kv-offload");
  settings.pin_cache = args.has("--pin-kv-cache");
  if (!args.has("--cpu-offload") && !args.has("--disk-offload")) return;
  settings.partitions = true;
  settings.offload = args.has("--disk-offload") ? Tier::disk : Tier::ram;
  settings.pin_memory = args.integer("--pin-memory", 0, 1) == 1;
  settings.prefetch_bucket = settings.most_live = 2 * hidden * hidden;
  settings.tensor_persistence = hidden;
  settings.direct_to_gpu = args.has("--use-gds");
}

std::int32_t ranks_of(const Scenario& scenario, const ArgParse& args) {
  const std::int64_t ranks = args.integer("--num-gpus", 1, max_gpus).value_or(scenario.machine.gpus());
  require_gpus(args, "--num-gpus", ranks, scenario.machine.gpus());
  return static_cast<std::int32_t>(ranks);
}

}  // namespace

bool is_auto(const Field& field) {
  return field.value().text() == "auto";
}

bool is_on(const Field& table, std::string_view key, bool otherwise) {
  const std::optional<Field> field = table.find(key);
  return field && !is_auto(*field) ? field->flag() : otherwise;
}

void read_count(const Field& table, std::string_view key, std::int64_t& count, std::int64_t if_auto) {
  const std::optional<Field> field = table.find(key);
  if (field) count = is_auto(*field) ? if_auto : field->number() > max_bytes ? max_bytes : field->integer();
}

Tier offload_tier(const Field& table) {
  const std::optional<Field> device = table.find("device");
  return std::array{Tier::gpu, Tier::ram,
                    Tier::disk}[device ? static_cast<std::size_t>(device->choice<Device>()) : 0];
}

Value table_in(const Value& parent, std::string_view key) {
  const Value* table = parent.find(key);
  return table != nullptr ? *table : Value::object();
}

Value with_deep_queue(Value aio) {
  if (aio.find("block_size") != nullptr || aio.find("queue_depth") != nullptr) return aio;
  return aio.set("block_size", 4 * mib).set("queue_depth", 32);
}

std::int64_t hidden_size(const Graph& graph) {
  if (!takes_samples(graph)) return graph.operations.front().outputs[0].columns;
  std::int64_t widest = 1;
  for (const Tensor& tensor : graph.tensors) widest = std::max<std::int64_t>(widest, tensor.image.channels);
  return widest;
}

ArgParse deepspeed_args(const EngineSpec& engine) {
  return {command_line_of(engine), flags};
}

EngineConfig deepspeed_config(const EngineSpec& engine) {
  return config_of(engine, deepspeed_args(engine));
}

ZeroSettings zero_settings(const EngineRequest& request) {
  const EngineSpec& engine = request.scenario.engine;
  const ArgParse args = deepspeed_args(engine);
  ZeroSettings settings{.pin_memory = engine.since(2026, 8),
                        .ranks = ranks_of(request.scenario, args),
                        .warnings = args.warnings()};
  const std::int64_t hidden = hidden_size(request.model->graph);
  read_script_flags(args, hidden, settings);
  const EngineConfig document = config_of(engine, args);
  const Field config(document.value, document.where);
  warn_of_other_keys(config, top_keys, settings.warnings);
  if (const std::optional<Field> zero = config.find("zero_optimization")) read_zero(*zero, hidden, settings);
  if (const std::optional<Field> aio = config.find("aio")) read_aio(*aio, settings);
  return settings;
}

void prepare_deepspeed(Scenario& scenario) {
  const ArgParse args = deepspeed_args(scenario.engine);
  choose_runtime(scenario);
  take_model(scenario, args.text("--model"));
  Job& job = scenario.job;
  if (const std::optional<std::int64_t> each = args.integer("--batch-size", 1)) {
    take_count(scenario, "job.batch", job.batch, *each * ranks_of(scenario, args));
  }
  if (job.kind == JobKind::generate) {
    take_count(scenario, "job.prompt", job.prompt, args.integer("--prompt-len", 1));
    take_count(scenario, "job.output", job.output, args.integer("--gen-len", 1));
  }
  const EngineConfig document = config_of(scenario.engine, args);
  const Field config(document.value, document.where);
  for (const char* type : {"fp16", "bf16", "bfloat16"}) {
    const std::optional<Field> table = config.find(type);
    if (table && is_on(*table, "enabled")) take_dtype(scenario, {type, table->where()});
  }
  if (job.kind == JobKind::train)
    return prepare_zero_training(scenario, args, config,
                                 ranks_of(scenario, args) * std::int64_t{scenario.machine.nodes.value_or(1)});
  std::int64_t bits = args.integer("--quant-bits", 4, 16).value_or(16);
  if (const std::optional<Field> table = config.find("weight_quantization")) {
    const std::optional<Field> initial = table->find("quantized_initialization");
    bits = initial && initial->find("num_bits") ? initial->at("num_bits").integer(4, 8) : 4;
  }
  if (bits < 16)
    take_type(scenario, "model.weights", scenario.model.weights,
              {fmt::format("int{}", bits), document.where});
  if (args.has("--kv-offload"))
    take_type(scenario, "model.kv", scenario.model.kv, {"fp32", args.line().where});
}

std::vector<std::vector<Change>> deepspeed_changes(const EngineRequest& request) {
  if (request.scenario.job.kind == JobKind::train) return zero_training_changes(request);
  const ArgParse args = deepspeed_args(request.scenario.engine);
  std::vector<Change> offloads;
  for (const char* device : {"cpu", "nvme"}) {
    Value config = config_of(request.scenario.engine, args).value;
    const Value offload = Value::object().set("device", device).set("pin_memory", true);
    config.set("zero_optimization", Value::object().set("stage", 3).set("offload_param", offload));
    offloads.push_back(
        {fmt::format("Offload the weights to {}", device), {{"engine.config", to_json(config, 0)}}});
  }
  return {offloads, {{"Keep the KV cache in RAM", {{"engine.args", args.with("--kv-offload", {})}}}}};
}

}  // namespace spillcast::pytorch
