#include "sim/planner/placement_space.hpp"

#include <algorithm>
#include <cmath>

#include "sim/planner/batches.hpp"
#include "sim/planner/kept_keys.hpp"
#include "sim/planner/placement_styles.hpp"
#include "sim/planner/plan_title.hpp"
#include "sim/planner/share_levels.hpp"

namespace spillcast::planner {
namespace {

enum KnobIndex : std::uint8_t {
  priority_knob = Batches::knob_count,
  hidden_knob,
  prefetch_knob,
  gpu_knob,
  ram_knob,
  cache_knob
};

/// Who gets the fast memory.
enum Priority : std::uint8_t {
  caches_first,
  weights_first,
  /// In RAM where the GPU attends, and on the GPU, while there is room, where the CPU does.
  caches_across,
  caches_on_disk,
  priorities
};

constexpr std::array<std::optional<std::int64_t>, 7> prefetch_depths{std::nullopt, 1, 2, 3, 4, 8, 0};
constexpr std::int64_t cache_levels = 10;
constexpr Shares all_in_ram{0, 1, 0};
constexpr Shares all_on_disk{0, 0, 1};

struct Candidate {
  Plan plan;
  Batch batch;
};

class Placements {
 public:
  Placements(const Situation& situation, const Aims& aims)
      : base_(cleared_of_plan(situation, aims)),
        bound_(base_),
        batches_(situation, aims),
        throughput_(aims.throughput),
        keeps_weights_(aims.keeps("plan.weights") || aims.keeps("plan.experts")),
        keeps_caches_(aims.keeps("plan.kv") || sizes().caches == 0),
        keeps_hidden_(aims.keeps("plan.activations")),
        keeps_prefetch_(aims.keeps("plan.prefetch")) {}

  const Situation& base() const { return base_; }

  std::vector<Knob> knobs() const {
    const auto fine = [](bool kept, std::int64_t values) {
      return Knob{.values = kept ? 1 : values, .fine = true};
    };
    std::vector<Knob> all = batches_.knobs();
    all.insert(all.end(), {{keeps_caches_ ? 1 : std::int64_t{priorities}},
                           {keeps_hidden_ ? 1
                            : has_link()  ? 3
                                          : 2},
                           // With the batch given, the grid is small enough to hold every depth.
                           {.values = keeps_prefetch_ ? 1 : std::ssize(prefetch_depths), .fine = throughput_},
                           fine(keeps_weights_ || !has_link(), 1 + weight_levels),
                           fine(keeps_weights_, 1 + weight_levels),
                           fine(keeps_caches_, cache_levels)});
    return all;
  }

  std::optional<Situation> situation(const Style& style, const Point& point) const {
    const std::optional<Candidate> chosen = candidate(style, point);
    if (!chosen) return {};
    return with_plan(base_, chosen->plan, chosen->batch.sequences);
  }

  double bound(const Style& style, const Point& point) const {
    const std::optional<Candidate> chosen = candidate(style, point);
    if (!chosen) return HUGE_VAL;
    const auto& [plan, batch] = *chosen;
    const double seconds =
        style.needed ? bound_.seconds(plan, batch) : bound_.seconds(plan, batch, style.sides);
    // `auto` simulates every pair of sides, so it is tried only where a mixed pair may be the fastest.
    const double chance = is_long(batch) || throughput_ ? 0.98 : 1.02;
    if (plan.spilled_compute == ComputeSide::automatic && !style.needed && std::isfinite(seconds) &&
        seconds >
            chance * std::min(bound_.seconds(plan, batch, {true, true}), bound_.seconds(plan, batch, {}))) {
      return HUGE_VAL;
    }
    // A long schedule that fits only with luck seldom does, so it is tried only for a large gain.
    constexpr double large_gain = 1.5;
    const bool risky =
        std::isfinite(seconds) && is_long(batch) && !bound_.occupancy(plan, batch, style.sides).roomy;
    return (risky ? large_gain : 1) * seconds / static_cast<double>(batch.sequences);
  }

 private:
  const JobSizes& sizes() const { return bound_.sizes(); }
  /// Whether a trial would be dear.
  bool is_long(const Batch& batch) const {
    return batch.slices() * std::ssize(base_.model->graph.operations) > 2000;
  }
  bool has_link() const { return bound_.room().first == Tier::gpu; }
  /// Much of the grid for throughput does, and this is cheaper than placing it.
  bool outgrows_all_tiers(const Batch& batch) const {
    const ByTier<double>& usable = bound_.room().usable;
    return sizes().dense + sizes().experts + sizes().caches * static_cast<double>(batch.sequences) >
           usable[Tier::gpu] + usable[Tier::ram] + usable[Tier::disk];
  }

  /// Empty where another point gives the same plan, or a faster one for certain.
  std::optional<Candidate> candidate(const Style& style, const Point& point) const {
    const std::optional<Batch> batch = batches_.at(point);
    if (!batch || outgrows_all_tiers(*batch) || (point[hidden_knob] > 0 && batch->slices() == 1)) return {};
    Plan plan = style.plan;
    if (batch->slices() > 1) plan.slice = batch->slice_size;
    if (point[hidden_knob] > 0)
      plan.activations = has_link() && point[hidden_knob] == 1 ? all_in_ram : all_on_disk;
    if (!keeps_prefetch_) plan.prefetch = prefetch_depths[point[prefetch_knob]];
    const Occupancy plain = bound_.occupancy(plan, *batch, style.sides);
    if (!plain.fits) return {};
    const bool turned =
        std::any_of(point.begin() + priority_knob, point.end(), [](std::int64_t value) { return value > 0; });
    if (all_within(bound_.room().first, plain, *batch) && (turned || !style.needed)) return {};
    // With no weight spilled, the CPU would have none to compute.
    const Tier first = bound_.room().first;
    if (throughput_ && style.sides.cpu_decode && !style.needed &&
        plain.dense.beyond(first) + plain.experts.beyond(first) == 0)
      return {};
    if (all_within(Tier::ram, plain, *batch)) {
      if (plan.activations == all_on_disk && !keeps_hidden_) return {};
      if (point[priority_knob] == caches_on_disk || (pages_to_disk(plan.host_memory) && !style.needed))
        return {};
    }
    if (!place_caches(plan, *batch, plain, point) || !place_weights(style, plan, *batch, point)) return {};
    return Candidate{plan, *batch};
  }

  /// Whether nothing need lie beyond `tier`, with room to spare for what the estimate leaves out.
  bool all_within(Tier tier, const Occupancy& held, const Batch& batch) const {
    const auto slice = static_cast<double>(batch.slice_size);
    const double spare = slice * (sizes().scratch / 2 + 2 * sizes().hidden) +
                         (tier == bound_.room().first ? 0 : 4 * sizes().largest_tensor);
    const bool paged_out =
        tier == Tier::ram &&
        held.weight_room[tier] < held.dense[tier] + held.experts[tier] + held.tables[tier] + spare;
    return !paged_out && held.free[tier] > spare &&
           held.hidden.beyond(tier) + held.caches.beyond(tier) + held.dense.beyond(tier) +
                   held.experts.beyond(tier) + held.tables.beyond(tier) ==
               0;
  }

  bool place_caches(Plan& plan, const Batch& batch, const Occupancy& plain, const Point& point) const {
    const std::int64_t priority = point[priority_knob];
    const std::int64_t level = point[cache_knob];
    if (priority == caches_on_disk) plan.kv = all_on_disk;
    if (priority != caches_across && level == 0) return true;
    if (priority == caches_across ? !has_link() : priority != caches_first) return false;
    const double bytes = plain.caches.total();
    // They may take what the weights would have had, but for the rings.
    const double rings =
        2 * (sizes().largest_cache * static_cast<double>(batch.slice_size) + sizes().largest_piece);
    const auto room = [&](Tier tier) {
      const double most = plain.caches[tier] + plain.weight_room[tier];
      return most - (most >= bytes && plain.weight_room[tier] == plain.free[tier] ? 0 : rings);
    };
    const double part = bytes * static_cast<double>(level) / cache_levels;
    // A level sets the share of the fastest tier that the priority gives them.
    if (priority == caches_first) {
      plan.kv = has_link() ? shares_within(bytes, part, room(Tier::ram)) : shares_within(bytes, 0, part);
    } else if (plan.attention_compute == ComputeSide::gpu) {
      if (level > 0 && plain.dense[Tier::disk] + plain.experts[Tier::disk] + plain.caches[Tier::disk] == 0)
        return false;
      plan.kv = shares_within(bytes, 0, level > 0 ? part : room(Tier::ram));
    } else {
      // What the weights leave, unless they leave nothing.
      const double on_gpu = plain.free[Tier::gpu] > rings ? plain.free[Tier::gpu] - rings : room(Tier::gpu);
      if (level > 0 || on_gpu <= 0) return false;
      plan.kv = shares_within(bytes, on_gpu, room(Tier::ram));
    }
    return true;
  }

  bool place_weights(const Style& style, Plan& plan, const Batch& batch, const Point& point) const {
    const bool first = point[priority_knob] == weights_first;
    if (!first && point[gpu_knob] == 0 && point[ram_knob] == 0) return true;
    if (keeps_weights_) return false;
    // Level 0 is the default of a tier whose knob is at rest, so turning just one knob to it is enough.
    ByTier<std::int64_t> levels{
        {std::max<std::int64_t>(point[gpu_knob] - 1, 0), std::max<std::int64_t>(point[ram_knob] - 1, 0), 0}};
    const bool lone =
        !first && point[gpu_knob] + point[ram_knob] == 1 && (point[gpu_knob] == 1 || !has_link());
    if ((point[gpu_knob] == 1 || point[ram_knob] == 1) && !lone) return false;
    if (style.off_gpu) {
      if (point[gpu_knob] > 1) return false;
      levels[Tier::gpu] = ring_levels;
    }
    Plan probe = plan;
    probe.weights = probe.experts = std::nullopt;
    if (first) probe.kv = all_on_disk;
    const bool streams =
        !read_in_place(plan.host_memory) && !(style.sides.cpu_prefill && style.sides.cpu_decode);
    return share_weights(plan, bound_, bound_.occupancy(probe, batch, style.sides), batch, streams, levels);
  }

  Situation base_;
  PlanBound bound_;
  Batches batches_;
  bool throughput_;
  bool keeps_weights_;
  bool keeps_caches_;
  bool keeps_hidden_;
  bool keeps_prefetch_;
};

}  // namespace

Space placement_space(const Situation& situation, const Aims& aims) {
  const auto placements = std::make_shared<const Placements>(situation, aims);
  Space space;
  for (const Style& style : placement_styles(placements->base(), aims)) {
    space.kinds.push_back(
        {.name = style.name,
         .knobs = placements->knobs(),
         .situation = [placements, style](const Point& point) { return placements->situation(style, point); },
         .bound = [placements, style](const Point& point) { return placements->bound(style, point); },
         .title = plan_title,
         .offered = style.offered});
  }
  if (std::optional<Kind> own = own_plan(situation, aims)) space.kinds.push_back(std::move(*own));
  return space;
}

}  // namespace spillcast::planner
