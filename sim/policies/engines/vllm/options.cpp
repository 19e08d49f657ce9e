#include "sim/policies/engines/vllm/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "sim/model/model_source.hpp"

namespace spillcast::pytorch {
namespace {

using Values = FlagGroup::Values;
using Effect = FlagGroup::Effect;

constexpr std::array<FlagGroup, 8> flags{{
    {"--model --dtype --quantization=-q --kv-cache-dtype --cpu-offload-gb --offload-backend "
     "--offload-group-size "
     "--offload-num-in-group --offload-prefetch-step --gpu-memory-utilization --kv-cache-memory-bytes "
     "--max-model-len "
     "--max-num-seqs --max-num-batched-tokens --tensor-parallel-size=-tp --pipeline-parallel-size=-pp"},
    {"--cpu-offload-params --offload-params", Values::several},
    {"--enforce-eager --no-enforce-eager --enable-chunked-prefill --no-enable-chunked-prefill", Values::none},
    // No bearing on one batch of prompts that share nothing.
    {"--host --port --tokenizer --tokenizer-mode --seed --revision --download-dir --load-format "
     "--chat-template "
     "--tool-call-parser --reasoning-parser --generation-config --uvicorn-log-level --block-size "
     "--swap-space"},
    {"--served-model-name --api-key", Values::several},
    {"--trust-remote-code --enable-auto-tool-choice --disable-log-requests --disable-log-stats "
     "--enable-prefix-caching "
     "--no-enable-prefix-caching",
     Values::none},
    {"--data-parallel-size=-dp --speculative-config --speculative-model --num-speculative-tokens "
     "--compilation-config=-O "
     "--kv-offloading-size --kv-transfer-config --attention-backend --num-gpu-blocks-override "
     "--num-scheduler-steps "
     "--hf-overrides --rope-scaling --config",
     Values::one, Effect::not_modelled},
    {"--enable-lora --enable-expert-parallel --async-scheduling --disable-sliding-window", Values::none,
     Effect::not_modelled},
}};

/// The arguments of `LLM` have the flags' names.
ArgParse read_args(const EngineSpec& engine) {
  CommandLine line = command_line_of(engine);
  if (!engine.config) return {std::move(line), flags};
  if (!engine.args) line.where = engine.config->where;
  for (const auto& [key, member] : Field(engine.config->value, engine.config->where).members()) {
    const Value& value = member.value();
    const bool is_switch = value.kind() == Value::Kind::boolean;
    if (value.kind() == Value::Kind::null || (is_switch && !value.flag())) continue;
    line.words.push_back("--" + key);
    if (is_switch) continue;
    for (const Value& item : value.kind() == Value::Kind::list ? value.items() : std::vector{value}) {
      line.words.push_back(item.kind() == Value::Kind::text ? item.text() : to_json(item, 0));
    }
  }
  return {std::move(line), flags};
}

/// "32k" is 32,000 and "32K" is 32,768.
std::optional<std::int64_t> readable_count(const ArgParse& args, std::string_view flag) {
  const std::optional<TypedName> word = args.text(flag);
  if (!word) return {};
  double number = 0;
  const std::string_view text = word->text;
  const std::string_view unit(std::from_chars(text.begin(), text.end(), number).ptr, text.end());
  const std::size_t index = unit.size() == 1 ? std::string_view("kKmMgG").find(unit) : std::string_view::npos;
  if (index != std::string_view::npos) number *= std::pow(index % 2 == 0 ? 1000 : 1024, 1 + index / 2);
  if ((unit.empty() || index != std::string_view::npos) && number >= 1 && number <= max_bytes)
    return static_cast<std::int64_t>(number);
  throw args.error(flag, in_quotes(text) + " is not a valid value",
                   "Give a count above zero, such as 8192 or 8K.");
}

bool is_set(const CommandLine& line, std::string_view variable, bool otherwise) {
  const std::string* value = line.variable(variable);
  return value == nullptr ? otherwise : *value != "0";
}

void read_offload(const ArgParse& args, VllmOptions& options) {
  const std::string backend = args.text("--offload-backend").value_or(TypedName{"auto"}).text;
  if (backend != "auto" && backend != "uva" && backend != "prefetch") {
    throw args.error("--offload-backend", "unknown value " + in_quotes(backend),
                     "Use auto, uva or prefetch.");
  }
  if (backend != "uva") options.group_size = args.integer("--offload-group-size", 0).value_or(0);
  const bool prefetches = options.group_size > 0;
  if (prefetches) {
    options.offloaded_in_group = args.integer("--offload-num-in-group", 1, options.group_size).value_or(1);
    options.prefetch_layers = args.integer("--offload-prefetch-step", 1).value_or(1);
    options.maps_weights = false;
  } else if (backend != "prefetch") {
    options.offload_bytes = static_cast<Bytes>(args.number("--cpu-offload-gb", 0, 1e6).value_or(0) * gib);
  }
  if (const auto* names = args.values(prefetches ? "--offload-params" : "--cpu-offload-params"))
    options.offloaded_names = *names;
}

void read_limits(const ArgParse& args, const EngineRequest& request, VllmOptions& options) {
  options.utilization = args.number("--gpu-memory-utilization", 0, 1).value_or(options.utilization);
  options.cache_bytes = readable_count(args, "--kv-cache-memory-bytes");
  const std::string length = args.text("--max-model-len").value_or(TypedName{}).text;
  if (length != "auto" && length != "-1") {
    options.longest_sequence = readable_count(args, "--max-model-len");
    if (!options.longest_sequence && request.model->context > 0)
      options.longest_sequence = request.model->context;
  }
  // The server takes larger steps on the largest cards.
  const Gpu& gpu = request.machine.gpus.front().gpu;
  if (options.v1 && gpu.memory_bytes >= 70 * gib && !gpu.name.starts_with("a100")) {
    options.most_sequences = 1024;
    options.most_batched_tokens = 8192;
  }
  if (!options.v1 && !args.has("--enable-chunked-prefill")) {
    // V0 reads a prompt whole, unless the model is made for very long ones.
    const std::int64_t longest = options.longest_sequence.value_or(0);
    if (longest <= 32768) options.most_batched_tokens = std::max(options.most_batched_tokens, longest);
  }
  options.most_sequences = args.integer("--max-num-seqs", 1).value_or(options.most_sequences);
  options.most_batched_tokens =
      readable_count(args, "--max-num-batched-tokens").value_or(options.most_batched_tokens);
}

/// The type that a name such as "Qwen/Qwen3-32B-AWQ" tells, or nothing.
std::string type_in(const std::string& path) {
  const std::string name = lower_case(path.substr(path.rfind('/') + 1));
  const auto has = [&](std::string_view piece) { return std::ranges::count(split(name, '-'), piece) > 0; };
  if (has("awq") || has("gptq")) return has("int8") || has("8bit") ? "int8" : "int4_g128";
  return has("fp8") ? "fp8" : "";
}

/// For a checkpoint in the flags, where the scenario names a model that has only its shape.
void take_named_type(Scenario& scenario, const TypedName& checkpoint) {
  const std::string type = type_in(checkpoint.text);
  if (type.empty() || scenario.model.weights || scenario.model.name.text == checkpoint.text) return;
  const ModelSource source = open_model(scenario.model.name);
  if (source.gguf || !source.config || source.config->find("quantization_config") != nullptr) return;
  take_type(scenario, "model.weights", scenario.model.weights, {type, checkpoint.where});
  scenario.warnings.push_back(
      fmt::format("The weights are taken to be {}, from {}. --weights overrides that.", type,
                  in_quotes(checkpoint.text)));
}

/// The GPUs of one stage are neighbours, and fill one machine before they take the next.
void read_parallelism(const ArgParse& args, const Machine& machine, VllmOptions& options) {
  constexpr std::int64_t most = 1024;
  const auto ways = static_cast<std::int32_t>(args.integer("--tensor-parallel-size", 1, most).value_or(1));
  const auto stages =
      static_cast<std::int32_t>(args.integer("--pipeline-parallel-size", 1, most).value_or(1));
  const auto gpus = static_cast<std::int32_t>(machine.gpus.size());
  const char* flag = ways > 1 ? "--tensor-parallel-size" : "--pipeline-parallel-size";
  require_gpus(args, flag, std::int64_t{ways} * stages, std::int64_t{gpus} * machine.nodes);
  if (ways * stages > gpus && gpus % ways != 0 && ways % gpus != 0) {
    throw args.error(flag, fmt::format("groups of {} do not fill machines of {} GPUs evenly", ways, gpus),
                     "Use a size that divides the GPUs of a machine, or a multiple of them.");
  }
  options.tensor_ways = ways;
  options.stages = stages;
  options.execution = {.library = KernelLibrary::vllm, .one_issuer = true, .ranks = std::min(ways, gpus)};
  options.execution.nodes = ways / options.execution.ranks;
  if (ways > 1) options.execution.rank_weights = RankWeights::own;
  if (stages > 1 && ways * stages > gpus) options.execution.gpus_per_host = gpus / options.execution.ranks;
}

void check_parallelism(const Graph& graph, const VllmOptions& options) {
  if (options.stages > graph.blocks) {
    throw options.args.error("--pipeline-parallel-size",
                             fmt::format("the model has only {} layers", graph.blocks), "Give fewer stages.");
  }
  const auto attention = std::ranges::find(graph.operations, OperationKind::attention, &Operation::kind);
  if (attention == graph.operations.end() || attention->attributes.heads % options.tensor_ways == 0) return;
  throw options.args.error("--tensor-parallel-size",
                           fmt::format("vLLM cannot divide the model's {} heads by {}",
                                       attention->attributes.heads, options.tensor_ways),
                           "Use a size that divides them, or --pipeline-parallel-size.");
}

}  // namespace

VllmOptions::VllmOptions(const EngineRequest& request)
    : args(read_args(request.scenario.engine)),
      v1(is_set(args.line(), "VLLM_USE_V1", request.scenario.engine.since(2025, 3))),
      maps_weights(v1 && !is_set(args.line(), "VLLM_WEIGHT_OFFLOADING_DISABLE_UVA", false)),
      cuda_graphs(!args.has("--enforce-eager")),
      warnings(args.warnings()) {
  read_parallelism(args, request.machine, *this);
  check_parallelism(request.model->graph, *this);
  read_offload(args, *this);
  read_limits(args, request, *this);
}

std::optional<TypedName> vllm_checkpoint(const ArgParse& args) {
  std::optional<TypedName> checkpoint = args.text("--model");
  const std::vector<std::string>& words = args.positionals();
  if (!checkpoint && !words.empty() && std::ranges::count(name_list("vllm", "serve"), words.back()) == 0 &&
      !words.back().starts_with("vllm.")) {
    checkpoint = TypedName{words.back(), args.line().where};
  }
  return checkpoint;
}

void prepare_vllm(Scenario& scenario) {
  const ArgParse args = read_args(scenario.engine);
  const std::optional<TypedName> checkpoint = vllm_checkpoint(args);
  take_model(scenario, checkpoint);
  if (const std::optional<TypedName> method = args.text("--quantization");
      method && !scenario.model.weights) {
    const std::string& name = method->text;
    const bool four_bits = name.starts_with("awq") || name.starts_with("gptq");
    if (four_bits || name == "fp8" || name == "mxfp4" || name == "bitsandbytes") {
      take_type(scenario, "model.weights", scenario.model.weights,
                {four_bits                ? "int4_g128"
                 : name == "bitsandbytes" ? "nf4"
                                          : name,
                 method->where});
    } else {
      scenario.warnings.push_back(
          fmt::format("{}: {} does not say how large the weights are. Set model.weights.", method->where,
                      in_quotes(name)));
    }
  }
  if (checkpoint) take_named_type(scenario, *checkpoint);
  if (const std::optional<TypedName> dtype = args.text("--dtype")) take_dtype(scenario, *dtype);
  if (const std::optional<TypedName> kv = args.text("--kv-cache-dtype"); kv && kv->text != "auto") {
    take_type(scenario, "model.kv", scenario.model.kv,
              {kv->text.starts_with("fp8") ? "fp8" : kv->text, kv->where});
  }
}

std::vector<std::vector<Change>> vllm_changes(const EngineRequest& request) {
  const VllmOptions options(request);
  const auto change = [&](std::string_view flag, const std::string& value) {
    return Change{fmt::format("Use {} {}", flag, value), {{"engine.args", options.args.with(flag, {value})}}};
  };
  const Job& job = request.scenario.job;
  const std::int64_t needed = job.depth + job.prompt + job.output + job.sequence;
  std::vector<std::vector<Change>> series(3);
  for (std::int64_t length = options.longest_sequence.value_or(0) / 2; length > needed; length /= 2) {
    series[0].push_back(change("--max-model-len", std::to_string(length)));
  }
  series[0].push_back(change("--max-model-len", std::to_string(needed)));
  // The least offloading that fits leaves no room for the checkpoint's own length, and vLLM would not start.
  const std::int64_t modest = std::max<std::int64_t>(needed, 4096);
  const bool too_long = !options.args.has("--max-model-len") && options.longest_sequence > modest;
  const std::string length_flag = too_long ? fmt::format(" --max-model-len {}", modest) : "";
  Bytes weights = 0;
  for (const Tensor& tensor : request.model->graph.tensors) weights += tensor.bytes;
  for (std::int64_t size = options.offload_bytes / gib + 1; size <= 2 * weights / gib; size += 1 + size / 8) {
    Change& offload = series[1].emplace_back(change("--cpu-offload-gb", std::to_string(size)));
    offload.description += length_flag;
    offload.settings.front().value += length_flag;
  }
  for (const char* share : {"0.95", "0.9", "0.8", "0.7", "0.6", "0.5"})
    series[2].push_back(change("--gpu-memory-utilization", share));
  return series;
}

}  // namespace spillcast::pytorch
