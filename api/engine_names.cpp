#include "api/engine_names.hpp"

#include "sim/policies/engines/engine.hpp"

namespace spillcast {

std::vector<std::string> engine_names() {
  std::vector<std::string> names;
  names.reserve(engines().size());
  for (const NamedEngine& engine : engines()) names.emplace_back(engine.name);
  return names;
}

}  // namespace spillcast
