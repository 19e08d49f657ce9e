#include <fmt/format.h>

#include <algorithm>

#include "profiler/replay/hardware.hpp"
#include "sim/machine/link.hpp"

namespace spillcast::replay {
namespace {

/// A simulated copy's latency and its wait for the driver are together no longer.
constexpr double simulated_latency = 7.0 * microsecond;

/// A simulated copy is its bytes at the lane's rate, and a latency. One that took longer was held back by
/// something else, such as staging or a disk, and adds its time to `held_back`.
double simulated_copy(const Trace& trace, SpanId span, double time, double speed, double& held_back) {
  if (trace.label(span).pages == HostPages::managed) return time;
  const double wire =
      1e9 * static_cast<double>(trace.bytes(span)) / trace.lane(trace.lane_of(span)).peak_bytes_per_second;
  if (time <= wire / staged_link_share * 1.01 + simulated_latency) {
    const double latency = std::clamp(time - wire, 0.0, simulated_latency);
    return latency + (time - latency) / speed;
  }
  held_back += time;
  return std::max(time, wire / staged_link_share / speed);
}

/// A schedule's kernel that reads pinned memory where it lies is as slow as the link, down to its time on the
/// card.
void scale_kernels_on_link(const Subject& subject, const std::vector<double>& speeds, Timing& timing,
                           Replay& report) {
  const Trace& trace = subject.trace;
  double paging = 0;
  double unknown_link = 0;
  for (NodeId id = origin; id < std::ssize(timing.work); ++id) {
    const Node& node = subject.graph.nodes[id];
    if (!node.is_work() || trace.label(node.span).phase.empty() || subject.recording.device_of(node.span) < 0)
      continue;
    const HostPages pages = trace.label(node.span).pages;
    double& time = timing.work[id];
    if (pages == HostPages::managed) paging += time;
    if (pages != HostPages::pinned || node.work != WorkKind::kernel) continue;
    const Lane& lane = trace.lane(trace.lane_of(node.span));
    const double on_card =
        1e9 * roofline_seconds(trace, node.span, lane.peak_bytes_per_second, lane.peak_flops_per_second);
    const double speed = speeds[subject.recording.device_of(node.span)];
    if (speed == 0) unknown_link += time;
    if (speed > 0 && time > 2 * on_card)
      time = std::max(on_card, time + std::max(0.0, time - kernel_floor) * (1 / speed - 1));
  }
  if (unknown_link > 0) {
    report.not_scaled.push_back(
        fmt::format("Kernels that read RAM over a link of unknown rate ({}). Use --speed link=.",
                    time_text(unknown_link)));
  }
  if (paging > 0) {
    report.not_scaled.push_back(fmt::format(
        "Steps that page managed memory ({}): the trace does not part their faults from their transfers.",
        time_text(paging)));
  }
}

void report_held_back(double time, Replay& report) {
  if (time <= 0) return;
  report.not_scaled.push_back(fmt::format(
      "Copies that the host or the slot held back, as in staging pageable memory ({}).", time_text(time)));
}

}  // namespace

void scale_link(const Subject& subject, double speed, Timing& timing, Replay& report) {
  double held_back = 0;
  double pageable = 0;
  subject.for_each_copy([&](NodeId id, const Node& node) {
    const double time = work_of(timing, subject.graph, id);
    const bool simulated = is_simulated(subject.trace, node.span);
    set_work(timing, subject.graph, id,
             simulated ? simulated_copy(subject.trace, node.span, time, speed, held_back) : time / speed);
    if (subject.trace.label(node.span).pages == HostPages::pageable &&
        work_of(timing, subject.graph, id) < 0.99 * time)
      pageable += time;
  });
  scale_kernels_on_link(subject, std::vector(subject.cards.size(), speed), timing, report);
  report_held_back(held_back, report);
  if (pageable > 0.001 * static_cast<double>(subject.recording.window.length())) {
    report.notes.push_back(
        fmt::format("Pageable copies ({}) were sped up as asked, but on a real machine the host's staging "
                    "may hold them back.",
                    time_text(pageable)));
  }
}

std::array<double, 2> link_rates(const Card& card, const WhatIf& what_if, std::string* name) {
  if (what_if.gpu.empty() && what_if.pcie.empty()) return {};
  const std::optional<Gpu> gpu = what_if.gpu.empty() ? card.gpu : find_gpu(what_if.gpu, "machine.gpu");
  Slot slot = gpu ? parse_slot(gpu->pcie, gpu->name) : Slot{Slot::Kind::pcie, 5, 16};
  if (!what_if.pcie.empty()) {
    const Slot given = parse_slot(what_if.pcie, "machine.pcie");
    // A slot alone asks what that link would give, even where the recorded card could not use it.
    const bool alone = what_if.gpu.empty() && given.generation > 0;
    slot = negotiate(alone ? Slot{Slot::Kind::pcie, 5, 16} : slot, given);
  }
  const Link link = make_link(slot);
  if (name != nullptr) *name = link.name;
  return {link.h2d_bytes_per_s, link.d2h_bytes_per_s};
}

void change_link(const Subject& subject, const WhatIf& what_if, Timing& timing, Replay& report) {
  if (subject.cards.empty() || (what_if.gpu.empty() && what_if.pcie.empty())) return;
  const Trace& trace = subject.trace;
  std::string name;
  std::vector<std::array<double, 2>> rates;
  rates.reserve(subject.cards.size());
  for (const Card& card : subject.cards) rates.push_back(link_rates(card, what_if, &name));
  if (rates.back()[0] == 0) {
    report.not_scaled.emplace_back("Copies: on unified memory a program would make other copies, or none.");
    return;
  }
  report.changes.push_back(
      fmt::format("The link is {} ({} to the GPU).", name, format_rate(rates.back()[0])));
  double held_back = 0;
  double unknown = 0;
  subject.for_each_copy([&](NodeId id, const Node& node) {
    const Card& card = subject.card_of(node.span);
    const std::size_t way = way_of(node.work);
    const double rate = rates[subject.recording.device_of(node.span)][way];
    const double time = work_of(timing, subject.graph, id);
    const auto bytes = static_cast<double>(trace.bytes(node.span));
    const bool pageable = trace.label(node.span).pages == HostPages::pageable &&
                          std::ranges::count(what_if.fixes, FindingKind::pageable_copies) == 0;
    const bool slow = card.is_slow(way) && std::ranges::count(what_if.fixes, FindingKind::slow_link) == 0;
    const double before = slow || card.rated[way] == 0 ? card.achieved[way] : card.rated[way];
    double after = 0;
    if (is_simulated(trace, node.span)) {
      after = simulated_copy(trace, node.span, time, rate / before, held_back);
    } else if (bytes == 0 || (before == 0 && !pageable)) {
      unknown += time;
      after = std::max(time, 1e9 * bytes / rate);
    } else if (pageable || (slow && what_if.pcie.empty())) {
      // The host or the slot set their pace, and those stay, unless the new link is slower still.
      after = std::max(time, rate < before || before == 0 ? 1e9 * bytes / rate : 0);
      held_back += after == time ? time : 0;
    } else {
      const double wire = bytes >= large_copy ? time : std::min(time, 1e9 * bytes / before);
      after = time + wire * (before / rate - 1);
    }
    set_work(timing, subject.graph, id, after);
  });
  std::vector<double> speeds(rates.size());
  for (std::size_t device = 0; device < rates.size(); ++device) {
    const double before = subject.cards[device].rated[0];
    speeds[device] = before > 0 ? rates[device][0] / before : 0;
  }
  scale_kernels_on_link(subject, speeds, timing, report);
  report_held_back(held_back, report);
  if (unknown > 0) {
    report.not_scaled.push_back(fmt::format(
        "Copies whose size or whose recorded link is unknown ({}). Use --speed link=, or --recorded-on.",
        time_text(unknown)));
  }
}

}  // namespace spillcast::replay
