#include "sim/policies/engines/llama_cpp/space.hpp"

#include <fmt/format.h>

#include "sim/planner/engine_space.hpp"
#include "sim/policies/engines/llama_cpp/fit.hpp"
#include "sim/policies/engines/llama_cpp/gpu_shares.hpp"
#include "sim/policies/engines/llama_cpp/passes.hpp"
#include "sim/policies/engines/llama_cpp/tuning.hpp"

namespace spillcast::llama_cpp {
namespace {

using ggml::Fork;
using planner::Dial;
using planner::Kind;
using planner::Point;

/// What stays in RAM. `bulk` is the routed experts, or a dense model's feed-forward matrices.
enum class InRam : std::uint8_t { nothing, bulk, layers, everything };

/// How several GPUs share the layers. `matrices` is a split mode that divides each product.
enum class Sharing : std::uint8_t { by_default, even, fastest_first, fastest_alone, matrices };

/// Matches the numbers below `count`: "([0-9]|1[0-9]|2[0-3])".
std::string numbers_below(std::int64_t count) {
  std::vector<std::string> runs;
  for (std::int64_t tens = 0; 10 * tens < count; ++tens) {
    runs.push_back(fmt::format("{}[0-{}]", tens == 0 ? "" : std::to_string(tens),
                               std::min<std::int64_t>(9, count - 1 - 10 * tens)));
  }
  return "(" + join(runs, "|") + ")";
}

/// The commands of one kind.
class Commands {
 public:
  Commands(const Situation& base, Fork fork, const planner::Aims& aims, Bytes margin, InRam in_ram,
           std::string split_mode, Kind& kind)
      : base_(base),
        command_(base.scenario.engine, build_of(base.scenario.engine, fork)),
        margin_(margin),
        in_ram_(in_ram),
        split_mode_(std::move(split_mode)),
        blocks_(base.model->graph.blocks),
        routed_(planner::has_experts(base.model->graph)) {
    const Session given = open_session(base.engine_request(), fork);
    context_ = given.context;
    // The most sequences that a context may have (LLAMA_MAX_SEQ) was 64 at first.
    const std::int64_t most = command_.build().has(feature::many_sequences) ? 256 : 64;
    batch_ = add_batch(kind, base.scenario.job, command_.is_server() ? aims : planner::Aims{}, most);
    if (batch_.values.size() > 1) command_.drop("-c -np");
    command_.drop("-ngl -ot -cmoe -ncmoe -sm -ts -mg -fit -fitt -fitc");
    for (Tuning& tuning :
         tunings_of(command_, base.engine_request(), batch_.values.back(), in_ram != InRam::nothing)) {
      tunings_.push_back(add_dial(kind, std::move(tuning.spellings), tuning.start));
    }
    kept_ = command_.text();
    add_sharing(kind);
    if (in_ram == InRam::layers) fill_ = add_fill(kind, blocks_ + 2);
    if (in_ram == InRam::bulk) fill_ = add_fill(kind, 2 * blocks_ + 2);
  }

  Situation at(const Point& point) const {
    std::vector<std::string> pieces{kept_};
    const std::int64_t batch = batch_(point);
    if (batch_.values.size() > 1) pieces.push_back(sequences(batch));
    pieces.push_back(placement(point));
    for (const Dial<std::string>& tuning : tunings_) pieces.push_back(tuning(point));
    Situation trial = planner::with_args(base_, planner::spaced(pieces), batch);
    if (sharing_(point) == Sharing::by_default) return trial;
    pieces.push_back(split(trial, sharing_(point)));
    return planner::with_args(std::move(trial), planner::spaced(std::move(pieces)), batch);
  }

  /// An over-full card would start on Windows, but is never a good plan.
  bool fits(const Point& point) const {
    const Situation trial = at(point);
    if (trial.machine().unified()) return true;
    Session session = open(trial);
    const Devices devices = place_model(session);
    const BuffersByDevice buffers = buffers_of(session, devices);
    bool close = false;
    for (const int gpu : session.gpus) {
      const Bytes spare = trial.machine().gpus[gpu].memory.usable() - margin_ - buffers[gpu].total();
      if (spare < 0) return false;
      close = close || spare < buffers[gpu].compute / 2 + 4 * mib;
    }
    if (!close) return true;
    // A schedule's working memory can pass the engine's compute buffer. RAM is left to the search.
    Schedule schedule = write_schedule(session, devices, trial.scenario.job);
    for (Memory& memory : schedule.memories) {
      if (memory.tier != Tier::gpu) memory.capacity = max_bytes;
    }
    return planner::leaves_free(schedule, margin_);
  }

 private:
  Session open(const Situation& trial) const {
    return open_session(trial.engine_request(), command_.build().fork);
  }

  void add_sharing(Kind& kind) {
    const Session session = open(planner::with_args(base_, kept_, base_.scenario.job.batch));
    std::vector<Sharing> ways{split_mode_.empty() ? Sharing::by_default : Sharing::matrices};
    if (session.gpus.size() > 1 && split_mode_.empty() && in_ram_ != InRam::everything) {
      ways = {Sharing::even};
      if (!base_.scenario.machine.more_gpus.empty()) ways.push_back(Sharing::fastest_first);
      if (session.has(feature::split_modes)) ways.push_back(Sharing::fastest_alone);
    }
    sharing_ = add_dial(kind, std::move(ways));
  }

  /// Each keeps the context that it had.
  std::string sequences(std::int64_t batch) const {
    const std::int64_t slots = command_.flags().slots_for(batch);
    return fmt::format("-np {} -c {}", slots, checked_product(slots, context_));
  }

  std::string layers(std::int64_t count) const {
    // Old builds count the cache as two more layers.
    return fmt::format("-ngl {}", count <= blocks_ + 1 ? count : blocks_ + 3 <= 99 ? 99 : 999);
  }

  std::string bulk_of_blocks(std::int64_t count) const {
    if (count == 0) return "";
    if (routed_ && command_.build().has(feature::cpu_moe)) return fmt::format("--n-cpu-moe {}", count);
    return "-ot " + shell_quoted(fmt::format(R"(blk\.{}\.ffn_{}=CPU)", numbers_below(count),
                                             routed_ ? ".*_exps" : R"((up|gate|down)\.weight)"));
  }

  /// The fill first takes layers without their bulk, and then the bulk block by block.
  std::string placement(const Point& point) const {
    const std::int64_t all = blocks_ + 2;
    if (base_.machine().gpus.empty()) return "";
    if (!fill_) return layers(in_ram_ == InRam::nothing ? all : 0);
    const std::int64_t fill = point[*fill_];
    if (in_ram_ == InRam::layers) return layers(fill);
    return planner::spaced({layers(fill), bulk_of_blocks(blocks_ - std::max<std::int64_t>(fill - all, 0))});
  }

  std::string split(const Situation& trial, Sharing sharing) const {
    if (sharing == Sharing::matrices) return "-sm " + split_mode_;
    Session session = open(trial);
    if (sharing == Sharing::fastest_alone) return fmt::format("-sm none -mg {}", fastest_gpu(session));
    const std::vector<std::int64_t> counts =
        sharing == Sharing::even ? even_shares(session) : fastest_first_shares(session, margin_);
    return std::ranges::max(counts) == 0 ? "" : command_.tensor_split(counts);
  }

  Situation base_;
  Command command_;
  Bytes margin_;
  InRam in_ram_;
  std::string split_mode_;
  std::int64_t blocks_;
  bool routed_;
  /// Of one sequence.
  std::int64_t context_ = 0;
  /// The user's flags that are not searched.
  std::string kept_;
  Dial<std::int64_t> batch_;
  std::vector<Dial<std::string>> tunings_;
  Dial<Sharing> sharing_;
  std::optional<std::size_t> fill_;
};

/// The modes that divide each product, which are modelled only for equal GPUs.
std::vector<std::string> matrix_modes(const Situation& base, const Build& build) {
  std::vector<std::string> modes;
  if (base.machine().gpus.size() < 2 || !base.scenario.machine.more_gpus.empty()) return modes;
  if (!build.is_ik() && build.has(feature::split_modes)) modes.emplace_back("row");
  if (build.has(feature::tensor_split_mode)) modes.emplace_back(build.is_ik() ? "graph" : "tensor");
  return modes;
}

template <Fork fork>
std::vector<Kind> kinds(const Situation& base, const planner::Aims& aims, Bytes margin) {
  const Build build = build_of(base.scenario.engine, fork);
  std::vector<Kind> all;
  // Returns whether the first plan that the search will try fits the GPUs.
  const auto add = [&](std::string name, InRam in_ram, std::string split_mode = {}) {
    Kind& kind = all.emplace_back(Kind{std::move(name)});
    const auto commands =
        std::make_shared<const Commands>(base, fork, aims, margin, in_ram, std::move(split_mode), kind);
    kind.fits = [commands](const Point& point) { return commands->fits(point); };
    kind.situation = [commands, fills = in_ram == InRam::bulk || in_ram == InRam::layers](
                         const Point& point) -> std::optional<Situation> {
      if (!fills && !commands->fits(point)) return {};
      return commands->at(point);
    };
    return kind.fits(planner::start_of(kind));
  };
  if (base.machine().gpus.empty() || !build.has(feature::gpu_layers)) {
    add("Run on the CPU", InRam::everything);
    return all;
  }
  const bool resident = add("Keep the whole model on the GPU", InRam::nothing);
  for (const std::string& mode : matrix_modes(base, build))
    add(fmt::format("Divide each matrix among the GPUs (-sm {})", mode), InRam::nothing, mode);
  if (!resident || aims.throughput) {
    if (build.has(feature::tensor_overrides)) {
      add(planner::has_experts(base.model->graph) ? "Keep routed experts in RAM"
                                                  : "Keep feed-forward matrices in RAM",
          InRam::bulk);
    }
    add("Leave whole layers to the CPU", InRam::layers);
  }
  add("Keep all the weights in RAM", InRam::everything);
  return all;
}

template <Fork fork>
void complete(const Situation& situation, Scenario& scenario, std::vector<std::string>& notes) {
  complete_command(situation.engine_request(), fork, scenario, notes);
}

template <Fork fork>
constexpr EnginePlanning planning_of{complete<fork>, kinds<fork>};

}  // namespace

const EnginePlanning* planning(Fork fork) {
  return fork == Fork::ik ? &planning_of<Fork::ik> : &planning_of<Fork::mainline>;
}

}  // namespace spillcast::llama_cpp
