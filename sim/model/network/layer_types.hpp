#pragma once

#include "base/field.hpp"
#include "sim/model/network/network_writer.hpp"

namespace spillcast {

/// One entry of a list of layers, with its inputs found.
struct ListedLayer {
  const Field& entry;
  /// As PyTorch names the module: "layer1.0.conv1".
  std::string name;
  std::vector<Feature> inputs;
};

Feature write_layer(NetworkWriter& network, const ListedLayer& layer);

/// Throws bad input for a key of `table` that is not among `keys`, which are separated by spaces.
void allow_only_keys(const Field& table, std::string_view keys);

}  // namespace spillcast
