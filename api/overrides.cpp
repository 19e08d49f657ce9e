#include "api/overrides.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace spillcast {

bool is_overridden_by(std::string_view changed, std::string_view other) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> pairs{{
      {"machine.pcie", "machine.link_h2d"},
      {"machine.pcie", "machine.link_d2h"},
      {"machine.gpu", "machine.gpu_memory"},
      {"machine.ram_kind", "machine.ram_bandwidth"},
      {"machine.ram_channels", "machine.ram_bandwidth"},
      {"model.name", "model.weights_size"},
      {"model.weights", "model.weights_size"},
  }};
  return std::ranges::count(pairs, std::pair(changed, other)) > 0;
}

}  // namespace spillcast
