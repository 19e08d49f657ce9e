#include "sim/policies/mover.hpp"

#include <array>

#include "sim/schedule/ranks.hpp"

namespace spillcast {
namespace {

StreamKind stream_between(Place from, Place to) {
  if (from.tier == Tier::disk) return StreamKind::read;
  if (from.tier == Tier::gpu) return to.tier == Tier::gpu ? StreamKind::peer : StreamKind::store;
  if (to.tier == Tier::ram) return from == to ? StreamKind::host : StreamKind::network;
  return to.tier == Tier::gpu ? StreamKind::load : StreamKind::write;
}

Traffic traffic_of(const Tensor& tensor, const Range& destination) {
  if (tensor.is_weight() && !destination.gathered) return Traffic::weights;
  return tensor.role == Role::kv ? Traffic::cache : Traffic::data;
}

}  // namespace

// RAM lies between any two other memories, unless they have a direct way.
Place Mover::next_place(const Range& source, Place to) const {
  const Place from = schedule_.place_of(source);
  if (routes_.sends && from.tier == Tier::gpu && to.tier == Tier::gpu) return to;
  const Place ram{Tier::ram, host_of(schedule_.execution, from)};
  const Place far_ram{Tier::ram, host_of(schedule_.execution, to)};
  if (ram != far_ram) return from == ram ? far_ram : ram;
  bool direct = false;
  switch (from.tier) {
    case Tier::gpu: direct = to.tier == Tier::gpu && layout_.peers_are_linked(); break;
    case Tier::ram:
      direct =
          !routes_.pins_first || to.tier != Tier::gpu || is_pinned(schedule_.buffers[source.buffer].backing);
      break;
    case Tier::disk: direct = routes_.disk_to_gpu; break;
  }
  return direct ? to : ram;
}

Range Mover::stage(const Range& content, Place place) {
  const Tensor& tensor = schedule_.graph->tensors[content.tensor];
  const bool pooled = routes_.one_pool && place.tier == Tier::gpu && !tensor.is_weight();
  return draft_.lease(pooled ? layout_.scratch(place) : layout_.window(place, tensor.role), content);
}

void Mover::add(StepKind kind, std::span<const Range> reads, const Range& destination, Step step) {
  const Place from = schedule_.place_of(reads[0]);
  const Place to = schedule_.place_of(destination);
  const Tensor& tensor = schedule_.graph->tensors[destination.tensor];
  const StreamKind stream = stream_between(from, to);
  step.kind = stream == StreamKind::peer || stream == StreamKind::network ? StepKind::send : kind;
  step.stream = layout_.stream(stream, traffic_of(tensor, destination),
                               stream == StreamKind::store ? from.device : to.device);
  draft_.add(step, reads, {&destination, 1});
  if (routes_.all_gathers && tensor.is_weight() && to.tier == Tier::gpu)
    collective(StepKind::all_gather, destination, destination, std::move(step));
}

void Mover::collective(StepKind kind, const Range& source, const Range& destination, Step served) {
  const Place place = schedule_.place_of(destination);
  served.kind = kind;
  served.stream = layout_.stream(place.tier == Tier::gpu ? StreamKind::peer : StreamKind::network,
                                 Traffic::weights, place.device);
  draft_.add(std::move(served), {&source, 1}, {&destination, 1});
}

Range Mover::bring(Range source, Place place, const Step& served) {
  while (schedule_.place_of(source) != place) {
    const Range nearer = stage(source, next_place(source, place));
    add(StepKind::copy, {&source, 1}, nearer, served);
    source = nearer;
  }
  return source;
}

void Mover::copy(const Range& source, const Range& destination, const Step& served) {
  const Place from = schedule_.place_of(source);
  const Place to = schedule_.place_of(destination);
  const bool direct = (routes_.sends && from.tier == Tier::gpu && to.tier == Tier::gpu) ||
                      (to.tier == Tier::ram && host_of(schedule_.execution, from) == to.device);
  const Place last_stop{Tier::ram, host_of(schedule_.execution, to.tier == Tier::ram ? from : to)};
  const Range beside = direct ? source : bring(source, last_stop, served);
  add(StepKind::copy, {&beside, 1}, destination, served);
}

Range Mover::gather(const Range& weight, const Range* indices, Bytes bytes, Place place, const Step& served) {
  const Range chosen =
      stage({.tensor = weight.tensor, .slice = served.slice, .gathered = true, .bytes = bytes},
            next_place(weight, place));
  const std::array reads{weight, indices == nullptr ? Range{} : *indices};
  add(StepKind::gather, {reads.data(), indices == nullptr ? 1U : 2U}, chosen, served);
  return bring(chosen, place, served);
}

Range Mover::migrate(const Range& weight, Place place, const Step& served) {
  const Range room = stage(weight, place);
  add(StepKind::migrate, {&weight, 1}, room, served);
  return room;
}

}  // namespace spillcast
