#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/prediction.hpp"
#include "api/question.hpp"

namespace spillcast {

// The command line's spellings, which the other fronts show and take too.

/// Each key that has a flag of its own, with the flag as its value: {"machine.gpu", "--gpu"}.
std::vector<Setting> short_keys();

/// Quoted for a POSIX shell: "--set plan.slice=8 --set plan.kv=ram".
std::string set_flags(const std::vector<Setting>& settings);

/// What the remedy's flags set, ready to add to a `Question`.
std::vector<Setting> settings_of(const Remedy& remedy);

/// Takes "10", "10 tokens/s" and "2.5 samples/s". Throws bad input, which names `where`, unless it is above
/// 0.
double parse_speed(std::string_view typed, const std::string& where);

}  // namespace spillcast
