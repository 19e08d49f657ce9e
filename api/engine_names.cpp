#include "api/engine_names.hpp"

#include <algorithm>

#include "sim/policies/engines/engine.hpp"

namespace spillcast {

std::vector<std::string> engine_names() {
  std::vector<std::string> names;
  names.reserve(engines().size());
  for (const Engine& engine : engines()) names.emplace_back(engine.name);
  return names;
}

std::string_view flags_to_vary(std::string_view engine) {
  const auto found = std::ranges::find(engines(), engine, &Engine::name);
  return found == engines().end() ? "" : found->flags_to_vary;
}

}  // namespace spillcast
