#include "api/model.hpp"
#include "base/value_lists.hpp"

namespace spillcast {
namespace {

Value versioned() {
  return Value::object().set("version", 1);
}

/// What is unknown is null.
Value with_facts(Value object, const ModelDescription& model) {
  const auto if_decoder = [&](Value value) {
    return model.modelled && model.input.empty() ? std::move(value) : Value();
  };
  const auto with_context = [&](Value value) { return model.context > 0 ? std::move(value) : Value(); };
  const auto if_network = [&](Value value) { return model.input.empty() ? Value() : std::move(value); };
  Value input = Value::list();
  for (const std::int64_t extent : model.input) input.push(extent);
  Value types = Value::object();
  for (const TypeShare& share : model.types) {
    types.set(share.type, Value::object().set("tensors", share.tensors).set("bytes", share.bytes));
  }
  return object.set("name", model.name)
      .set("family", model.family.empty() ? Value() : Value(model.family))
      .set("modelled", model.modelled)
      .set("parameters", model.parameters)
      .set("active_parameters", model.active_parameters ? Value(*model.active_parameters) : Value())
      .set("weights", model.weights)
      .set("weight_bytes", model.weight_bytes)
      .set("expert_bytes", if_decoder(model.expert_bytes))
      .set("types", std::move(types))
      .set("layers", model.layers)
      .set("input", if_network(std::move(input)))
      .set("outputs", if_network(model.outputs))
      .set("flops_per_sample", if_network(model.flops_per_sample))
      .set("activation_bytes_per_sample", if_network(model.activation_bytes_per_sample))
      .set("hidden_size", if_decoder(model.hidden_size))
      .set("vocabulary", if_decoder(model.vocabulary))
      .set("context", with_context(model.context))
      .set("heads", if_decoder(model.heads))
      .set("kv_heads", if_decoder(model.kv_heads))
      .set("latent_attention", if_decoder(model.latent_attention))
      .set("window", if_decoder(model.window))
      .set("windowed_layers", if_decoder(model.windowed_layers))
      .set("experts", if_decoder(model.experts))
      .set("experts_used", if_decoder(model.experts_used))
      .set("kv_type", if_decoder(model.kv_type))
      .set("kv_bytes_per_token", if_decoder(model.kv_bytes_per_token))
      .set("kv_bytes_at_context", with_context(model.kv_bytes_at_context))
      .set("executable", model.not_executable.empty())
      .set("files", list_of(model.files))
      .set("warnings", list_of(model.warnings));
}

}  // namespace

std::string to_json(const ModelDescription& model) {
  return to_json(with_facts(versioned(), model));
}

std::string to_json(const std::vector<ModelDescription>& models) {
  Value list = Value::list();
  for (const ModelDescription& model : models) list.push(with_facts(Value::object(), model));
  return to_json(versioned().set("models", std::move(list)));
}

}  // namespace spillcast
