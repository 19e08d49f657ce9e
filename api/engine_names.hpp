#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spillcast {

/// What `engine.name` may be.
std::vector<std::string> engine_names();

/// A range of `engine.args` that is worth a sweep, such as "-ngl 0..80:8". Empty if there is none.
std::string_view flags_to_vary(std::string_view engine);

}  // namespace spillcast
