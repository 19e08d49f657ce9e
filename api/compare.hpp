#pragma once

#include <string>

#include "traces/comparison.hpp"
#include "traces/trace_file.hpp"

namespace spillcast {

/// Any two traces compare: two predictions, or two runs, as well.
Comparison compare(const Trace& predicted, const Trace& measured);

/// Reads both as `read_trace` does. `progress` covers the two together.
Comparison compare_files(const std::string& predicted_path, const std::string& measured_path,
                         const ReadProgress& progress = {});

/// The object that `spillcast compare --json` prints.
std::string to_json(const Comparison& comparison);

}  // namespace spillcast
