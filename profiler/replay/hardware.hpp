#pragma once

#include "profiler/replay/subject.hpp"
#include "traces/what_if.hpp"

namespace spillcast::replay {

/// Which of two cards' ratios a kernel takes: the one that its name suggests, or the best or worst of them.
enum class Outlook : std::uint8_t { likely, best, worst };

// Each edits `timing`, and adds to `report` what it changed and what it could not.

void change_speeds(const Subject& subject, const Speeds& speeds, Timing& timing, Replay& report);
void change_link(const Subject& subject, const WhatIf& what_if, Timing& timing, Replay& report);
/// Returns whether any kernel was scaled.
bool change_gpu(const Subject& subject, const Gpu& gpu, Outlook outlook, Timing& timing, Replay& report);

/// The rates, by `way_of`, of the link that a what-if's GPU and slot give a card. 0 where it names neither.
std::array<double, 2> link_rates(const Card& card, const WhatIf& what_if, std::string* name = nullptr);

}  // namespace spillcast::replay
