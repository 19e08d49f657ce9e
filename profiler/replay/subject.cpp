#include "profiler/replay/subject.hpp"

#include "sim/machine/gpu_name.hpp"
#include "sim/machine/link.hpp"

namespace spillcast::replay {
namespace {

/// Boards made for one customer have names such as "A100-PG509-200", of which only the first word is known.
Card find_card(const std::string& name) {
  if (name.empty()) return {};
  try {
    return {.gpu = find_gpu(name, "")};
  } catch (const Error&) {
    const std::string model = parse_gpu_name(name.substr(0, name.find('-'))).model;
    Card card;
    for (const Gpu& gpu : gpu_catalogue()) {
      const GpuName listed = parse_gpu_name(gpu.name);
      if (listed.model != model) continue;
      if (listed.memory_gib == parse_gpu_name(name).memory_gib) return {.gpu = gpu, .approximate = true};
      if (!card.gpu) card = {.gpu = gpu, .approximate = true};
    }
    return card;
  }
}

Card with_link(Card card) {
  if (!card.gpu) return card;
  const Link link = make_link(parse_slot(card.gpu->pcie, card.gpu->name));
  card.link = link.name;
  card.rated = {link.h2d_bytes_per_s, link.d2h_bytes_per_s};
  return card;
}

void measure_links(Subject& subject) {
  const Trace& trace = subject.trace;
  const Timing timing = subject.timing();
  std::vector<std::array<double, 2>> nanoseconds(subject.cards.size());
  subject.for_each_copy([&](NodeId id, const Node& node) {
    const int device = subject.recording.device_of(node.span);
    Card& card = subject.cards[device];
    const double peak = trace.lane(trace.lane_of(node.span)).peak_bytes_per_second;
    if (peak > 0) card.rated[way_of(node.work)] = peak;
    if (trace.label(node.span).pages != HostPages::pinned || trace.bytes(node.span) < large_copy ||
        is_simulated(trace, node.span)) {
      return;
    }
    card.achieved[way_of(node.work)] += static_cast<double>(trace.bytes(node.span));
    nanoseconds[device][way_of(node.work)] += work_of(timing, subject.graph, id);
  });
  for (std::size_t device = 0; device < subject.cards.size(); ++device) {
    for (const std::size_t way : {0, 1}) {
      const double time = nanoseconds[device][way];
      subject.cards[device].achieved[way] *= time > 0 ? 1e9 / time : 0;
    }
  }
}

}  // namespace

Subject::Subject(const Trace& traced, const std::string& recorded_on)
    : trace(traced), recording(traced), graph(rebuild_dependencies(recording)) {
  std::optional<Card> named;
  if (!recorded_on.empty()) named = with_link({.gpu = find_gpu(recorded_on, "--recorded-on")});
  std::map<std::string, Card> known;
  for (const TracedGpu& device : recording.devices) {
    const auto [entry, is_new] = known.try_emplace(device.name);
    if (is_new) entry->second = named ? *named : with_link(find_card(device.name));
    cards.push_back(entry->second);
  }
  measure_links(*this);
}

}  // namespace spillcast::replay
