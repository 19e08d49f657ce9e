#include "sim/policies/mover.hpp"

#include <array>

namespace spillcast {
namespace {

/// The GPU and the disk are two steps apart, with RAM between.
Tier next_tier(Tier from, Tier to) {
  return from == Tier::ram ? to : Tier::ram;
}

StreamKind stream_between(Tier from, Tier to) {
  if (from == Tier::ram) return to == Tier::gpu ? StreamKind::load : StreamKind::write;
  return from == Tier::gpu ? StreamKind::store : StreamKind::read;
}

Traffic traffic_of(const Tensor& tensor, const Range& destination) {
  if (tensor.is_weight() && !destination.gathered) return Traffic::weights;
  return tensor.role == Role::kv ? Traffic::cache : Traffic::data;
}

}  // namespace

Range Mover::stage(const Range& content, Tier tier) {
  return draft_.lease(layout_.window(tier, schedule_.graph->tensors[content.tensor].role), content);
}

void Mover::add(StepKind kind, std::span<const Range> reads, const Range& destination, Step step) {
  step.kind = kind;
  step.stream = layout_.stream(stream_between(schedule_.tier_of(reads[0]), schedule_.tier_of(destination)),
                               traffic_of(schedule_.graph->tensors[destination.tensor], destination));
  draft_.add(std::move(step), reads, {&destination, 1});
}

Range Mover::bring(Range source, Tier tier, const Step& served) {
  while (schedule_.tier_of(source) != tier) {
    const Range nearer = stage(source, next_tier(schedule_.tier_of(source), tier));
    add(StepKind::copy, {&source, 1}, nearer, served);
    source = nearer;
  }
  return source;
}

void Mover::copy(const Range& source, const Range& destination, const Step& served) {
  const Range beside =
      schedule_.tier_of(destination) == Tier::ram ? source : bring(source, Tier::ram, served);
  add(StepKind::copy, {&beside, 1}, destination, served);
}

Range Mover::gather(const Range& weight, const Range* indices, Bytes bytes, Tier tier, const Step& served) {
  const Range chosen =
      stage({.tensor = weight.tensor, .slice = served.slice, .gathered = true, .bytes = bytes},
            next_tier(schedule_.tier_of(weight), tier));
  const std::array reads{weight, indices == nullptr ? Range{} : *indices};
  add(StepKind::gather, {reads.data(), indices == nullptr ? 1U : 2U}, chosen, served);
  return bring(chosen, tier, served);
}

Range Mover::migrate(const Range& weight, const Step& served) {
  const Range room = stage(weight, Tier::gpu);
  add(StepKind::migrate, {&weight, 1}, room, served);
  return room;
}

}  // namespace spillcast
