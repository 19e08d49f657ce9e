#pragma once

#include "profiler/replay/subject.hpp"
#include "traces/what_if.hpp"

namespace spillcast::replay {

/// So much of any kernel's time is its start and its end, on any GPU.
inline constexpr double kernel_floor = 2.0 * microsecond;

/// The least time for a schedule's step at these peaks, or 0 where they are unknown.
double roofline_seconds(const Trace& trace, SpanId span, double bytes_per_s, double flops_per_s);

/// Which of two cards' ratios a kernel takes: the one that its name suggests, or the best or worst of them.
enum class Outlook : std::uint8_t { likely, best, worst };

// Each edits `timing`, and adds to `report` what it changed and what it could not.

void change_speeds(const Subject& subject, const Speeds& speeds, Timing& timing, Replay& report);
void scale_link(const Subject& subject, double speed, Timing& timing, Replay& report);
void change_link(const Subject& subject, const WhatIf& what_if, Timing& timing, Replay& report);
/// Returns whether any kernel was scaled.
bool change_gpu(const Subject& subject, const Gpu& gpu, Outlook outlook, Timing& timing, Replay& report);

/// The rates, by `way_of`, of the link that a what-if's GPU and slot give a card. 0 where it names neither.
std::array<double, 2> link_rates(const Card& card, const WhatIf& what_if, std::string* name = nullptr);

}  // namespace spillcast::replay
