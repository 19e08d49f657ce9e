#include <fmt/format.h>

#include "sim/planner/engine_space.hpp"
#include "sim/policies/engines/deepspeed/training.hpp"

namespace spillcast::pytorch {
namespace {

using planner::Dial;
using planner::Kind;
using planner::Point;

constexpr std::int64_t largest_batch = 2048;
/// The weights fill a memory in this many equal steps.
constexpr std::int64_t fill_steps = 128;

/// The example script writes its own configuration, so only its flags can be chosen.
bool is_scripted(const EngineSpec& engine) {
  const ArgParse args = deepspeed_args(engine);
  return !engine.config && (args.has("--cpu-offload") || args.has("--disk-offload"));
}

Kind scripted_kind(std::string name, const Situation& base, const planner::Aims& aims, const char* flag) {
  Kind kind{std::move(name)};
  const std::int64_t ranks = zero_settings(base.engine_request()).ranks;
  const auto batch = add_batch(kind, base.scenario.job, aims, largest_batch, ranks);
  const auto pinned = planner::add_dial<int>(kind, {1, 0});
  const std::string kept = to_text(
      deepspeed_args(base.scenario.engine).without("--cpu-offload --disk-offload --pin-memory --batch-size"));
  kind.situation = [=](const Point& point) {
    const std::int64_t each = ceil_div(batch(point), ranks);
    return planner::with_args(
        base, fmt::format("{} {} --pin-memory {} --batch-size {}", kept, flag, pinned(point), each),
        each * ranks);
  };
  return kind;
}

/// The configurations that offload to `tier`.
class Configs {
 public:
  Configs(const Situation& base, const planner::Aims& aims, Tier tier, Kind& kind)
      : base_(base), tier_(tier), given_(zero_settings(base.engine_request())) {
    const Graph& graph = base.model->graph;
    for (const Tensor& tensor : graph.tensors) {
      if (!tensor.is_weight()) continue;
      values_ += tensor.values();
      largest_ = std::max(largest_, tensor.values());
    }
    batch_ = add_batch(kind, base.scenario.job, aims, largest_batch, given_.ranks);
    if (tier == Tier::gpu) return;
    // A block has about twelve such squares.
    const std::int64_t hidden = hidden_size(graph);
    const std::int64_t square = hidden * hidden;
    prefetch_ = add_counts(kind, {0, square, 2 * square, 4 * square, 8 * square, 16 * square}, 4 * square);
    pinned_ = planner::add_dial<bool>(kind, {true, false});
    if (tier == Tier::disk) buffers_ = add_counts(kind, {3, 5, 8, 12}, 5);
    on_gpu_ = add_fill(kind, fill_steps);
    if (tier == Tier::disk) in_ram_ = add_fill(kind, fill_steps);
  }

  Situation at(const Point& point) const {
    const std::int64_t each = ceil_div(batch_(point), given_.ranks);
    Value config = without_keys(base_.scenario.engine.config.value().value, "train_batch_size");
    config.set("train_micro_batch_size_per_gpu", each).set("zero_optimization", zero(config, point));
    if (tier_ == Tier::disk) config.set("aio", with_deep_queue(table_in(config, "aio")));
    Situation trial = planner::with_config(base_, std::move(config), batch_(point));
    if (!trial.scenario.engine.args) return trial;
    const ArgParse args = deepspeed_args(trial.scenario.engine);
    std::string text = to_text(args.without("--cpu-offload --disk-offload --pin-memory --batch-size"));
    if (args.has("--batch-size")) text += fmt::format(" --batch-size {}", each);
    return planner::with_args(std::move(trial), std::move(text), batch_(point));
  }

 private:
  std::int64_t share(std::int64_t steps) const { return ceil_div(values_ * steps, fill_steps); }

  Value zero(const Value& config, const Point& point) const {
    const Value given = table_in(config, "zero_optimization");
    Value table = without_keys(given,
                               "offload_param stage3_prefetch_bucket_size stage3_max_live_parameters "
                               "stage3_param_persistence_threshold stage3_model_persistence_threshold");
    table.set("stage", tier_ == Tier::gpu ? 0 : 3);
    if (tier_ == Tier::gpu) return table;
    table.set("stage3_prefetch_bucket_size", prefetch_(point))
        .set("stage3_max_live_parameters", prefetch_(point) + largest_);
    // With no limit on a tensor's size, the first tensors stay on the GPU until they make up the total.
    if (point[on_gpu_] > 0) {
      table.set("stage3_param_persistence_threshold", largest_)
          .set("stage3_model_persistence_threshold", share(point[on_gpu_]));
    }
    return table.set("offload_param", offload(table_in(given, "offload_param"), point));
  }

  Value offload(const Value& given, const Point& point) const {
    Value table = Value::object().set("device", tier_ == Tier::ram ? "cpu" : "nvme");
    table.set("pin_memory", pinned_(point));
    if (tier_ == Tier::ram) return table;
    const Value* path = given.find("nvme_path");
    return table.set("nvme_path", path != nullptr ? *path : "offload")
        .set("buffer_count", buffers_(point))
        .set("buffer_size", round_up(ceil_div(largest_, given_.ranks), mib))
        .set("max_in_cpu", share(point[in_ram_]) / given_.ranks);
  }

  Situation base_;
  Tier tier_;
  ZeroSettings given_;
  /// Of all the weights, and of the largest.
  std::int64_t values_ = 0;
  std::int64_t largest_ = 0;
  Dial<std::int64_t> batch_, prefetch_, buffers_;
  Dial<bool> pinned_;
  std::size_t on_gpu_ = 0;
  std::size_t in_ram_ = 0;
};

std::vector<Kind> kinds(const Situation& base, const planner::Aims& aims, Bytes margin) {
  constexpr const char* to_ram = "Offload weights to RAM";
  constexpr const char* to_disk = "Offload weights to the disk";
  if (base.scenario.job.kind == JobKind::train) return zero_training_kinds(base, aims, margin);
  if (is_scripted(base.scenario.engine)) {
    return {scripted_kind(to_ram, base, aims, "--cpu-offload"),
            scripted_kind(to_disk, base, aims, "--disk-offload")};
  }
  std::vector<Kind> all;
  for (const auto& [tier, name] : {std::pair{Tier::gpu, "Keep the whole model on the GPU"},
                                   {Tier::ram, to_ram},
                                   {Tier::disk, to_disk}}) {
    Kind& kind = all.emplace_back(Kind{name});
    const auto configs = std::make_shared<const Configs>(base, aims, tier, kind);
    kind.situation = [configs](const Point& point) { return configs->at(point); };
    kind.fits = [=](const Point& point) { return planner::fits_memories(configs->at(point), margin); };
    if (!aims.throughput && kind.fits(planner::start_of(kind))) break;
  }
  return all;
}

void complete(const Situation& situation, Scenario& scenario, std::vector<std::string>& notes) {
  EngineSpec& engine = scenario.engine;
  if (is_scripted(engine)) return;
  engine.config = deepspeed_config(engine);
  Value& config = engine.config->value;
  const std::string& weights = situation.model->weights;
  const bool typed =
      config.find("fp16") != nullptr || config.find("bf16") != nullptr || config.find("bfloat16") != nullptr;
  if (!typed && (weights == "fp16" || weights == "bf16"))
    config.set(weights, Value::object().set("enabled", true));
  notes.emplace_back(
      "This is DeepSpeed's configuration file. Any nvme_path must be a folder on the fast disk.");
  if (engine.args) notes.emplace_back("It goes with the flags in engine.args.");
}

std::string command(const EngineSpec& engine) {
  return engine.config ? to_json(engine.config->value, 2) : to_text(command_line_of(engine));
}

}  // namespace

const EnginePlanning deepspeed_planning{complete, kinds, command};

}  // namespace spillcast::pytorch
