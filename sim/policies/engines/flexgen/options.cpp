#include "sim/policies/engines/flexgen/options.hpp"

#include <fmt/format.h>

namespace spillcast::pytorch {
namespace {

using Values = FlagGroup::Values;

constexpr std::array<FlagGroup, 5> flags{{
    {"--model --prompt-len --gen-len --gpu-batch-size --num-gpu-batches --path --offload-dir --cut-gen-len "
     "--debug-mode --log-file --verbose"},
    {"--percent", Values::several},
    {"--sep-layer --pin-weight --overlap", Values::optional},
    {"--cpu-cache-compute --compress-weight --compress-cache --no-log", Values::none},
    {"--attn-sparsity", Values::one, FlagGroup::Effect::not_modelled},
}};

constexpr std::int64_t default_gpu_batch = 4;
constexpr std::int64_t default_output = 32;

Percents read_percents(const ArgParse& args, std::size_t first) {
  const std::vector<std::string>& words = *args.values("--percent");
  if (words.size() != 6) {
    throw args.error(
        "--percent", fmt::format("it has {} numbers, not six", words.size()),
        "Give the GPU's and the RAM's percentage of the weights, of the cache and of the activations.");
  }
  const std::int64_t gpu = args.integer_in("--percent", words[first], 0, 100);
  const std::int64_t ram = args.integer_in("--percent", words[first + 1], 0, 100);
  if (gpu + ram <= 100) return {{gpu, ram, 100 - gpu - ram}};
  throw args.error("--percent", fmt::format("{} and {} make more than 100", gpu, ram),
                   "Lower one. The disk takes what is left.");
}

/// FlexGen has two types: fp16, and its own of four bits.
void take_compression(Scenario& scenario, std::string_view key, std::optional<TypedName>& type, bool flag) {
  const bool compressed = flag || (type && lower_case(type->text) == "int4");
  take_type(scenario, key, type, {compressed ? "int4" : "fp16", "engine.args"});
}

void take_job(Scenario& scenario, const ArgParse& args) {
  Job& job = scenario.job;
  const std::int64_t batches = args.integer("--num-gpu-batches", 1).value_or(1);
  const std::int64_t unstated =
      scenario.given("job.batch") ? ceil_div(job.batch, batches) : default_gpu_batch;
  take_count(scenario, "job.batch", job.batch,
             checked_product(batches, args.integer("--gpu-batch-size", 1).value_or(unstated)));
  if (job.kind != JobKind::generate) return;
  if (!scenario.given("job.output")) job.output = default_output;
  take_count(scenario, "job.prompt", job.prompt, args.integer("--prompt-len", 1));
  take_count(scenario, "job.output", job.output, args.integer("--gen-len", 1));
}

}  // namespace

FlexGenOptions::FlexGenOptions(const EngineSpec& engine)
    : args(command_line_of(engine), flags),
      overlap(args.boolean("--overlap").value_or(true)),
      pin_weights(args.boolean("--pin-weight").value_or(true)),
      separate_layers(args.boolean("--sep-layer").value_or(true)),
      cpu_attention(args.has("--cpu-cache-compute")) {
  if (!args.has("--percent")) return;
  weights = read_percents(args, 0);
  cache = read_percents(args, 2);
  hidden = read_percents(args, 4);
}

void prepare_flexgen(Scenario& scenario) {
  const FlexGenOptions options(scenario.engine);
  const ArgParse& args = options.args;
  choose_runtime(scenario);
  take_model(scenario, args.text("--model"));
  take_job(scenario, args);
  take_compression(scenario, "model.weights", scenario.model.weights, args.has("--compress-weight"));
  take_compression(scenario, "model.kv", scenario.model.kv, args.has("--compress-cache"));
}

std::vector<std::vector<Change>> flexgen_changes(const EngineRequest& request) {
  const FlexGenOptions options(request.scenario.engine);
  const auto change = [&](std::string description, std::string_view flag,
                          const std::vector<std::string>& words) {
    return Change{std::move(description), {{"engine.args", options.args.with(flag, words)}}};
  };
  const auto shares = [&](std::int64_t gpu, std::int64_t ram, const Percents& cache) {
    const bool hidden_stays = options.hidden[Tier::gpu] == 100 && cache == options.cache;
    std::vector<std::string> words;
    for (const std::int64_t percent : {gpu, ram, cache[Tier::gpu], cache[Tier::ram]})
      words.push_back(std::to_string(percent));
    words.insert(words.end(), {hidden_stays ? "100" : "0", hidden_stays ? "0" : "100"});
    return change("Use --percent " + join(words, " "), "--percent", words);
  };
  std::vector<Change> percents;
  // One share from each stretch in which the same tensors stay on the GPU.
  for (const Percents& cache : {options.cache, Percents{{0, 100, 0}}}) {
    for (const std::int64_t gpu : {100, 80, 70, 50, 30, 20, 0}) {
      if (gpu <= options.weights[Tier::gpu])
        percents.push_back(shares(gpu, 100 - gpu - options.weights[Tier::disk], cache));
    }
  }
  for (const std::int64_t ram : {50, 0}) percents.push_back(shares(0, ram, {{0, 0, 100}}));
  return {percents,
          {change("Do not pin the weights", "--pin-weight", {"0"})},
          {change("Compress the weights, at some cost in quality", "--compress-weight", {})}};
}

}  // namespace spillcast::pytorch
