#pragma once

#include <string>

#include "traces/trace.hpp"

namespace spillcast::gui {

// How the window spells figures.

std::string format_time(Nanoseconds time);         // "12.3 ms"
std::string format_time_change(Nanoseconds time);  // "+12.3 ms"
std::string format_count(std::int64_t count);      // "12,345"
/// "82%", or "4.1%" below a tenth. A share of nothing is "0%".
std::string format_share(double part, double whole = 1);
std::string format_share_change(double part, double whole);  // "+4.1%"
std::string format_flops(double flops);                      // "1.20 TFLOP"
/// What tells a copy from its neighbours: "ffn_up" for "load blk.3.ffn_up.weight".
std::string_view short_name(std::string_view name);
/// A size where the counter is known to hold bytes, and otherwise a bare number.
std::string format_reading(const Trace& trace, const Counter& counter, double value);

}  // namespace spillcast::gui
