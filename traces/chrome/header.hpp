#pragma once

#include <string_view>

#include "base/field.hpp"
#include "traces/chrome/event.hpp"

namespace spillcast {

/// The name of the metadata event that opens our own traces. Its arguments hold all that Chrome's format has
/// no place for: the version, the `TraceInfo`, and the properties of lanes and counters.
inline constexpr std::string_view header_event_name = "spillcast";

Value header_of(const Trace& trace);
/// A trace with lanes and counters, but no spans or samples yet. Throws bad input for a later version.
Trace trace_from_header(const Field& header);

/// Fills in what a span's `args` hold, as the writer puts it there.
void read_span_arguments(const ChromeEvent& event, Span& span);

/// Each of a trace's synchronisations is a metadata event of this name.
inline constexpr std::string_view wait_event_name = "spillcast_wait";

std::string wait_event(const Synchronization& wait);
Synchronization wait_from_event(const ChromeEvent& event);

}  // namespace spillcast
