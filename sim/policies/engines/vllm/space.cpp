#include <fmt/format.h>

#include <cmath>
#include <map>

#include "sim/planner/engine_space.hpp"
#include "sim/policies/engines/vllm/placement.hpp"

namespace spillcast::pytorch {
namespace {

using planner::Dial;
using planner::Kind;
using planner::Point;

constexpr std::int64_t largest_batch = 1024;

/// Values of --cpu-offload-gb, from all the weights down to a few.
std::vector<std::string> offloads_by_size(const Graph& graph, const std::string& only) {
  constexpr std::int64_t most_steps = 256;
  Bytes weights = 0;
  for (const Tensor& tensor : graph.tensors) weights += tensor.bytes;
  const Bytes step = round_up(weights / most_steps + 1, gib / 4);
  std::vector<std::string> offloads;
  for (Bytes size = round_up(weights, step); size > 0; size -= step)
    offloads.push_back(fmt::format("--cpu-offload-gb {:g}{}", static_cast<double>(size) / gib, only));
  return offloads;
}

/// For each number of blocks that can be offloaded, from all down to one, the smallest group that does it.
std::vector<std::string> offloads_by_group(std::int64_t blocks) {
  std::map<std::int64_t, std::string, std::greater<>> by_count;
  for (std::int64_t size = 1; size <= blocks; ++size) {
    for (std::int64_t last = 1; last <= size; ++last) {
      const std::int64_t count =
          blocks / size * last + std::max<std::int64_t>(0, blocks % size - size + last);
      if (!by_count.contains(count))
        by_count[count] = fmt::format("--offload-group-size {} --offload-num-in-group {}", size, last);
    }
  }
  std::vector<std::string> offloads;
  offloads.reserve(by_count.size());
  for (auto& [count, words] : by_count) offloads.push_back(std::move(words));
  return offloads;
}

/// The largest budget that leaves `margin` free. Some more is left for CUDA graphs, which lie outside it.
std::string utilization(const Situation& base, const VllmOptions& given, Bytes margin) {
  const Machine& machine = base.machine();
  double share = std::max(0.95, given.utilization);
  for (const Accelerator& card : machine.gpus) {
    const Capacity& memory = machine.unified() ? machine.ram : card.memory;
    const Bytes context = base.scenario.engine.since(2025, 6) ? 0 : memory.runtime;
    const Bytes room = memory.usable() + context - margin - mib;
    share = std::min(share,
                     std::floor(100.0 * static_cast<double>(room) / static_cast<double>(memory.total)) / 100);
  }
  return fmt::format("--gpu-memory-utilization {:g}", std::max(share, 0.01));
}

/// Ways to use every GPU, from the widest tensor split within a machine down; and last, only one GPU.
std::vector<std::string> parallel_sizes(const Situation& base) {
  const Graph& graph = base.model->graph;
  const std::int64_t gpus = std::ssize(base.machine().gpus);
  const auto attention = std::ranges::find(graph.operations, OperationKind::attention, &Operation::kind);
  std::vector<std::string> sizes;
  for (std::int64_t ways = gpus; ways >= 1 && attention != graph.operations.end(); --ways) {
    if (gpus % ways != 0 || attention->attributes.heads % ways != 0) continue;
    const std::int64_t stages = std::min<std::int64_t>(gpus / ways * base.machine().nodes, graph.blocks);
    sizes.push_back(planner::spaced({ways > 1 ? fmt::format("--tensor-parallel-size {}", ways) : "",
                                     stages > 1 ? fmt::format("--pipeline-parallel-size {}", stages) : ""}));
  }
  sizes.emplace_back();
  return sizes;
}

/// Whether the cache holds one sequence of the longest length, and `sequences` of the job's.
bool cache_holds(const Situation& trial, std::int64_t sequences) {
  const VllmOptions options(trial.engine_request());
  const RankGraph rank = rank_graph(trial.engine_request(), options);
  const CachePlan cache =
      plan_cache(trial.engine_request(), *rank.graph, options, offloaded_tensors(*rank.graph, options));
  return cache.longest >= options.longest_sequence.value_or(1) && cache.sequences >= sequences;
}

/// `offloads` go from the most to the least, and `tuning` has the spellings of one more choice.
Kind kind_of(std::string name, const Situation& base, const planner::Aims& aims, Bytes margin,
             std::vector<std::string> offloads, std::vector<std::string> tuning = {""}) {
  const VllmOptions given(base.engine_request());
  const Job& job = base.scenario.job;
  Kind kind{std::move(name)};
  std::string replaced =
      "--cpu-offload-gb --cpu-offload-params --offload-backend --offload-group-size --offload-num-in-group "
      "--offload-prefetch-step --offload-params --gpu-memory-utilization --kv-cache-memory-bytes "
      "--max-num-seqs --max-num-batched-tokens --enforce-eager";
  std::vector<Dial<std::string>> dials{add_dial(kind, std::move(tuning))};
  if (base.machine().gpus.size() * base.machine().nodes > 1 && !given.args.has("--tensor-parallel-size")) {
    replaced += " --pipeline-parallel-size";
    dials.push_back(add_dial(kind, parallel_sizes(base)));
  }
  // The old engine reads a prompt whole, and refuses a limit below the longest.
  if (given.v1 || given.args.has("--enable-chunked-prefill")) {
    dials.push_back(planner::add_dial<std::string>(
        kind, {"--max-num-batched-tokens 1024", "", "--max-num-batched-tokens 8192"}, 1));
  }
  const auto batch = add_batch(kind, job, aims, largest_batch);
  // A batch that runs in rounds needs less cache, which leaves room for more weights.
  const auto rounds = add_dial(kind, planner::rising_counts(batch.values.size() > 1 ? 1 : job.batch));
  const Dial<std::string> offload{add_fill(kind, std::ssize(offloads) - 1), std::move(offloads)};
  dials.push_back(offload);
  const std::string kept = to_text(given.args.without(replaced)) + " " + utilization(base, given, margin);
  const auto sequences = [=](const Point& point) { return ceil_div(batch(point), rounds(point)); };
  kind.situation = [=](const Point& point) {
    std::vector<std::string> pieces{kept, fmt::format("--max-num-seqs {}", sequences(point))};
    for (const Dial<std::string>& dial : dials) pieces.push_back(dial(point));
    return planner::with_args(base, planner::spaced(std::move(pieces)), batch(point));
  };
  kind.fits = [=, at = kind.situation](const Point& point) {
    return cache_holds(at(point).value(), sequences(point));
  };
  return kind;
}

std::vector<Kind> kinds(const Situation& base, const planner::Aims& aims, Bytes margin) {
  const Graph& graph = base.model->graph;
  const EngineSpec& engine = base.scenario.engine;
  std::vector<Kind> all;
  const auto add = [&](std::string name, std::vector<std::string> offloads, std::vector<std::string> tuning) {
    all.push_back(kind_of(std::move(name), base, aims, margin, std::move(offloads), std::move(tuning)));
  };
  add("Keep the whole model on the GPU", {""}, {""});
  if (!aims.throughput && all.front().fits(planner::start_of(all.front()))) return all;
  if (engine.since(2024, 8)) add("Offload the first layers", offloads_by_size(graph, ""), {""});
  if (!engine.since(2026, 3)) return all;
  if (planner::has_experts(graph))
    add("Offload only routed experts", offloads_by_size(graph, " --cpu-offload-params experts"), {""});
  add("Offload layers in groups, and prefetch them", offloads_by_group(graph.blocks),
      {"", "--offload-prefetch-step 2"});
  return all;
}

void complete(const Situation& situation, Scenario& scenario, std::vector<std::string>& notes) {
  const VllmOptions options(situation.engine_request());
  const ArgParse& args = options.args;
  const std::vector<std::string>& positionals = args.positionals();
  const bool has_program = std::ranges::any_of(positionals, [](const std::string& word) {
    return word.ends_with("vllm") || word.starts_with("vllm.");
  });
  const std::optional<TypedName> named = vllm_checkpoint(args);
  CommandLine line = has_program ? args.line() : args.without("--model");
  if (!has_program) {
    std::erase_if(line.words,
                  [&](const std::string& word) { return word == "serve" || (named && word == named->text); });
    line.words.insert(line.words.begin(), {"vllm", "serve", named.value_or(scenario.model.name).text});
  } else if (!named) {
    const auto serve = std::ranges::find(line.words, "serve");
    const auto place = serve != line.words.end() ? serve + 1 : line.words.insert(serve, "--model") + 1;
    line.words.insert(place, scenario.model.name.text);
  }
  if (!named && situation.model->checkpoint.files.empty()) {
    notes.push_back(fmt::format("Put the name of your {} checkpoint in place of {}.",
                                situation.model->weights, in_quotes(scenario.model.name.text)));
  }
  if (!args.has("--max-model-len")) {
    const Job& job = scenario.job;
    const std::int64_t needed = job.depth + job.prompt + job.output + job.sequence;
    const std::int64_t length = has_program ? options.longest_sequence.value_or(needed) : needed;
    line.words.insert(line.words.end(), {"--max-model-len", std::to_string(length)});
    planner::note_context("--max-model-len", length, needed, scenario, notes);
  }
  if (situation.model->kv_type.name == "fp8" && !args.has("--kv-cache-dtype"))
    line.words.insert(line.words.end(), {"--kv-cache-dtype", "fp8"});
  scenario.engine.args = TypedName{to_text(line), line.where};
  scenario.engine.config.reset();
}

}  // namespace

const EnginePlanning vllm_planning{complete, kinds};

}  // namespace spillcast::pytorch
