#include <fmt/format.h>

#include "base/bisect.hpp"
#include "sim/planner/engine_space.hpp"
#include "sim/policies/engines/flexgen/options.hpp"
#include "sim/schedule/footprint.hpp"

namespace spillcast::pytorch {
namespace {

using planner::Dial;
using planner::Kind;
using planner::Point;

/// One percentage from each stretch in which the same tensors lie on either side.
constexpr std::array<std::int64_t, 10> cuts{0, 20, 30, 45, 50, 55, 70, 80, 90, 100};
constexpr std::int64_t last_cut = std::ssize(cuts) - 1;
constexpr std::int64_t most_gpu_batches = 32;
constexpr std::int64_t largest_gpu_batch = 512;

/// Every block is placed alike, and a cache's quarters repeat every four. So two short models tell whether
/// a long one fits, for a small part of the work.
class ShortModels {
 public:
  explicit ShortModels(const Situation& base) {
    const std::int32_t blocks = base.model->graph.blocks;
    if (blocks < 6 * period || blocks % period != 0 || base.scenario.model.weights_size) return;
    Scenario scenario = base.scenario;
    for (const std::int32_t periods : {1, 2}) {
      scenario.model.layers = periods * period;
      models_.push_back(situation_of(scenario).model);
    }
  }

  bool fits(Situation trial, Bytes margin) const {
    if (models_.empty()) return planner::fits_memories(trial, margin);
    const std::int64_t periods = trial.model->graph.blocks / period;
    ByTier<Bytes> free{};
    for (const std::shared_ptr<const Model>& model : models_) {
      trial.model = model;
      const EngineRun run = trial.engine()->run(trial.engine_request());
      if (!run.refusal.empty()) return false;
      const std::vector<Footprint> held = footprints(run.schedule);
      for (std::size_t id = 0; id < held.size(); ++id) {
        const Memory& memory = run.schedule.memories[id];
        if (memory.tier == Tier::disk || memory.device > 0) continue;
        const Bytes spare = held[id].page_room;
        if (shortfall(memory, held[id]) > 0) return false;
        Bytes& left = free[memory.tier];
        left = model == models_.front() ? spare : left - (periods - 1) * (left - spare);
        if (left < margin) return false;
      }
    }
    return true;
  }

 private:
  static constexpr std::int32_t period = 4;
  std::vector<std::shared_ptr<const Model>> models_;
};

/// The commands that keep the cache in `tier`, or partly in the tier above.
class Commands {
 public:
  Commands(const Situation& base, const planner::Aims& aims, Tier tier, Kind& kind)
      : base_(base),
        tier_(tier),
        kept_(to_text(FlexGenOptions(base.scenario.engine)
                          .args.without("--percent --gpu-batch-size --num-gpu-batches --overlap --pin-weight "
                                        "--sep-layer --cpu-cache-compute"))) {
    const bool any_batch = aims.throughput;
    std::vector<std::int64_t> sizes = planner::rising_counts(largest_gpu_batch);
    if (!any_batch) sizes = slices_of(base.scenario.job.batch);
    size_ = add_dial(kind, std::move(sizes));
    if (any_batch) count_ = add_dial(kind, planner::rising_counts(most_gpu_batches));
    const bool spills = tier != Tier::gpu;
    const bool plain_cache = base.model->kv_type.is_plain();
    if (spills) add_switch(kind, "--cpu-cache-compute", plain_cache);
    add_switch(kind, "--pin-weight 0", false);
    pinning_ = switches_.back().knob;
    hidden_ = planner::add_dial<std::string>(kind, {"100 0", "0 100"}, spills ? 1 : 0);
    faster_cache_ = add_dial(kind, spills && plain_cache ? Counts{0, 25, 50, 75} : Counts{0});
    add_switch(kind, "--overlap False", false);
    add_switch(kind, "--sep-layer False", false);
    on_gpu_ = add_fill(kind, last_cut);
    off_disk_ = add_fill(kind, last_cut);
  }

  Situation at(const Point& point) const {
    const std::int64_t size = size_(point);
    const std::int64_t count = count_ ? (*count_)(point) : base_.scenario.job.batch / size;
    const std::int64_t gpu = cuts[point[on_gpu_]];
    const std::int64_t disk = std::min(cuts[last_cut - point[off_disk_]], 100 - gpu);
    Percents cache{};
    cache[tier_] = 100 - faster_cache_(point);
    if (tier_ != Tier::gpu) cache[tier_ == Tier::ram ? Tier::gpu : Tier::ram] = faster_cache_(point);
    std::vector<std::string> pieces{
        kept_, fmt::format("--gpu-batch-size {} --num-gpu-batches {} --percent {} {} {} {} {}", size, count,
                           gpu, 100 - gpu - disk, cache[Tier::gpu], cache[Tier::ram], hidden_(point))};
    for (const Dial<std::string>& flag : switches_) pieces.push_back(flag(point));
    return planner::with_args(base_, planner::spaced(std::move(pieces)), size * count);
  }

  /// These schedules are long, so the search affords few. It starts from the largest batch that fits.
  void choose_start(Kind& kind) const {
    constexpr std::int64_t usual_count = 8;
    Point point = planner::start_of(kind);
    const auto raise = [&](const Dial<std::int64_t>& dial, std::int64_t most) {
      std::int64_t& index = point[dial.knob];
      index = last_passing(index, std::ssize(dial.values), [&](std::int64_t tried) {
        index = tried;
        return dial(point) <= most && kind.fits(point);
      });
      kind.knobs[dial.knob].start = index;
    };
    raise(size_, max_bytes);
    if (count_ && tier_ != Tier::gpu) raise(*count_, usual_count);
    // Pinned tensors are rounded up, which costs more than it gains once it sends others to the disk.
    point[off_disk_] = last_cut;
    if (!kind.fits(point)) kind.knobs[pinning_].start = 1;
  }

  /// Whether the first plan has room for all the weights in the cache's own tier.
  /// A slower place for the cache then gains nothing.
  bool has_room(const Kind& kind) const {
    Point point = planner::start_of(kind);
    point[tier_ == Tier::gpu ? on_gpu_ : off_disk_] = last_cut;
    return !count_ && kind.fits(point);
  }

 private:
  using Counts = std::vector<std::int64_t>;

  void add_switch(Kind& kind, const char* flag, bool starts_on) {
    switches_.push_back(planner::add_dial<std::string>(kind, {"", flag}, starts_on ? 1 : 0));
  }

  /// The sizes that divide a batch evenly, the smallest first.
  static Counts slices_of(std::int64_t batch) {
    Counts sizes;
    for (std::int64_t count = 2 * most_gpu_batches; count >= 1; --count) {
      if (batch % count == 0) sizes.push_back(batch / count);
    }
    return sizes;
  }

  Situation base_;
  Tier tier_;
  std::string kept_;
  Dial<std::int64_t> size_;
  std::optional<Dial<std::int64_t>> count_;
  Dial<std::int64_t> faster_cache_;
  Dial<std::string> hidden_;
  std::vector<Dial<std::string>> switches_;
  std::size_t pinning_ = 0;
  std::size_t on_gpu_ = 0;
  std::size_t off_disk_ = 0;
};

std::vector<Kind> kinds(const Situation& base, const planner::Aims& aims, Bytes margin) {
  const auto short_models = std::make_shared<const ShortModels>(base);
  std::vector<Kind> all;
  for (const auto& [tier, name] : {std::pair{Tier::gpu, "Keep the KV cache on the GPU"},
                                   {Tier::ram, "Keep the KV cache in RAM"},
                                   {Tier::disk, "Keep the KV cache on the disk"}}) {
    Kind& kind = all.emplace_back(Kind{name});
    const auto commands = std::make_shared<const Commands>(base, aims, tier, kind);
    kind.situation = [commands](const Point& point) { return commands->at(point); };
    kind.fits = [=](const Point& point) { return short_models->fits(commands->at(point), margin); };
    commands->choose_start(kind);
    if (commands->has_room(kind)) break;
  }
  return all;
}

void complete(const Situation& situation, Scenario& scenario, std::vector<std::string>& /*notes*/) {
  const ArgParse args = FlexGenOptions(scenario.engine).args;
  CommandLine line = args.line();
  const auto state = [&](const char* flag, std::vector<std::string> values) {
    if (args.has(flag)) return;
    line.words.emplace_back(flag);
    std::ranges::move(values, std::back_inserter(line.words));
  };
  const std::string& name = situation.model->name;
  state("--model", {"facebook/" + name.substr(name.rfind('/') + 1)});
  const Job& job = scenario.job;
  if (job.prompt > 0) state("--prompt-len", {std::to_string(job.prompt)});
  if (job.output > 0) state("--gen-len", {std::to_string(job.output)});
  state("--gpu-batch-size", {std::to_string(job.batch / args.integer("--num-gpu-batches", 1).value_or(1))});
  if (situation.model->weights == "int4") state("--compress-weight", {});
  if (!situation.model->kv_type.is_plain()) state("--compress-cache", {});
  // The package was renamed in the autumn of 2024.
  const char* module = scenario.engine.since(2024, 11) ? "flexllmgen.flex_opt" : "flexgen.flex_opt";
  if (line.words.front().starts_with('-')) line.words.insert(line.words.begin(), {"python3", "-m", module});
  scenario.engine.args = TypedName{to_text(line), line.where};
}

}  // namespace

const EnginePlanning flexgen_planning{complete, kinds};

}  // namespace spillcast::pytorch
