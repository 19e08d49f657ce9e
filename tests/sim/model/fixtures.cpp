#include "tests/sim/model/fixtures.hpp"

#include "base/value.hpp"

namespace spillcast {

ModelChoice choose(const std::string& name, const std::string& weights) {
  ModelChoice choice{{name, "--model"}};
  if (!weights.empty()) choice.weights = {weights, "--weights"};
  return choice;
}

Model load(const std::string& name, const std::string& weights) {
  return load_model(choose(name, weights), {});
}

std::string error_loading(const std::string& name, const std::string& weights) {
  return error_of([&] { load(name, weights); });
}

std::string tiny_config(const std::string& type, const std::string& more) {
  Value config = parse_json(R"({"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4,
      "num_key_value_heads": 2, "intermediate_size": 64, "vocab_size": 10})",
                            "");
  config.set("model_type", type);
  const Value overrides = parse_json("{" + more + "}", "");
  for (const std::string& key : overrides.keys()) config.set(key, *overrides.find(key));
  return to_json(config);
}

Model load_tiny(const std::string& type, const std::string& more) {
  const TemporaryFolder folder;
  return load_model(choose(folder.write("config.json", tiny_config(type, more))), {.for_executor = true});
}

Tensor& tensor_named(Graph& graph, const std::string& name) {
  for (Tensor& tensor : graph.tensors) {
    if (tensor.name == name) return tensor;
  }
  throw std::runtime_error("no tensor " + name);
}

Operation& operation_named(Graph& graph, std::int32_t layer, const std::string& name) {
  for (Operation& operation : graph.operations) {
    if (operation.layer == layer && operation.name == name) return operation;
  }
  throw std::runtime_error("no operation " + name);
}

}  // namespace spillcast
