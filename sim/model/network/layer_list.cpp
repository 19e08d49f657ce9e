#include "sim/model/network/layer_list.hpp"

#include <fmt/format.h>

#include <map>

#include "sim/model/network/layer_types.hpp"

namespace spillcast {
namespace {

constexpr std::size_t longest_name = 1024;
constexpr std::size_t most_inputs = 256;

/// The names that the layers of one list can see.
struct Scope {
  const Scope* outer = nullptr;
  std::string prefix;
  std::map<std::string, Feature> named;
};

std::vector<Field> one_or_several(const Field& field) {
  return field.value().kind() == Value::Kind::list ? field.items() : std::vector{field};
}

std::vector<Feature> find_features(const Field& from, const Scope& scope) {
  if (from.value().items().size() > most_inputs)
    throw from.error(fmt::format("more names than the limit of {}", most_inputs), "Join them in steps.");
  std::vector<Feature> features;
  for (const Field& name : one_or_several(from)) {
    const Scope* holder = &scope;
    while (holder != nullptr && !holder->named.contains(name.text())) holder = holder->outer;
    if (holder == nullptr) {
      std::vector<std::string> known;
      known.reserve(scope.named.size());
      for (const auto& [earlier, feature] : scope.named) known.push_back(earlier);
      throw name.error("no earlier layer is named " + in_quotes(name.text()),
                       suggest_names(name.text(), known));
    }
    features.push_back(holder->named.at(name.text()));
  }
  if (features.empty()) throw from.error("it names no layer", "Name one, or leave this key out.");
  return features;
}

class ListReader {
 public:
  Graph read(const Field& document, std::int64_t side) {
    check_version(document.at("version"), layer_list_version);
    allow_only_keys(document, "version name source input layers outputs");
    Scope scope;
    const Feature end = read_list(document.at("layers"), read_input(document.at("input"), side), scope);
    const std::optional<Field> outputs = document.find("outputs");
    network_.begin("", document.where());
    return network_.finish(outputs ? find_features(*outputs, scope) : std::vector{end});
  }

 private:
  Feature read_input(const Field& field, std::int64_t side) {
    Extents shape;
    for (const Field& extent : one_or_several(field)) shape.push_back(extent.integer(1));
    if (shape.size() != 1 && shape.size() != 3)
      throw field.error("it is neither an image nor a vector",
                        "Give [channels, height, width], or [features].");
    if (side > 0 && shape.size() == 3) shape[1] = shape[2] = side;
    network_.begin("", field.where());
    return network_.input(shape);
  }

  Feature read_list(const Field& list, Feature x, Scope& scope) {
    scope.named["input"] = x;
    int index = 0;
    for (const Field& entry : list.items()) {
      count_entry(entry);
      const std::optional<Field> given = entry.find("name");
      const std::string name = given ? given->text() : std::to_string(index);
      if (scope.prefix.size() + name.size() > longest_name)
        throw entry.error("its full name passes the limit of 1,024 letters", "Shorten it.");
      const std::optional<Field> from = entry.find("from");
      const ListedLayer layer{entry, scope.prefix + name,
                              from ? find_features(*from, scope) : std::vector{x}};
      if (entry.find("layers")) {
        x = read_block(layer, scope);
      } else {
        network_.begin(given ? layer.name : layer.name + "." + entry.at("type").text(), entry.where());
        x = write_layer(network_, layer);
      }
      if (name.empty() || !scope.named.emplace(name, x).second)
        throw entry.error("the name " + in_quotes(name) + " is empty or taken", "Give it a name of its own.");
      ++index;
    }
    return x;
  }

  Feature read_block(const ListedLayer& block, const Scope& outer) {
    allow_only_keys(block.entry, "name from layers repeat first");
    if (block.inputs.size() > 1) throw block.entry.error("a block takes one input", "Join the others first.");
    const std::optional<Field> repeat = block.entry.find("repeat");
    const std::optional<Field> first = block.entry.find("first");
    const std::int64_t start = first ? first->integer(0, max_network_operations) : 0;
    const std::int64_t end = start + (repeat ? repeat->integer(1, max_network_operations) : 1);
    Feature x = block.inputs[0];
    for (std::int64_t number = start; number < end; ++number) {
      count_entry(block.entry);
      Scope scope{&outer, repeat ? fmt::format("{}.{}.", block.name, number) : block.name + "."};
      x = read_list(block.entry.at("layers"), x, scope);
    }
    return x;
  }

  /// Blocks that repeat inside each other could otherwise run for ever, even with no operation in them.
  void count_entry(const Field& entry) {
    if (++entries_ <= max_network_operations) return;
    throw entry.error(fmt::format("the network has more than the limit of {} layers", max_network_operations),
                      "Check the blocks' repeat counts.");
  }

  NetworkWriter network_;
  std::size_t entries_ = 0;
};

}  // namespace

Graph read_layer_list(const Field& document, std::int64_t side) {
  return ListReader().read(document, side);
}

}  // namespace spillcast
