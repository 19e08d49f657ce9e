#include "api/model.hpp"
#include "base/value.hpp"

namespace spillcast {
namespace {

Value list_of(const std::vector<std::string>& texts) {
  Value list = Value::list();
  for (const std::string& text : texts) list.push(text);
  return list;
}

Value versioned() {
  return Value::object().set("version", 1);
}

/// What is unknown is null.
Value with_facts(Value object, const ModelDescription& model) {
  const auto if_modelled = [&](Value value) { return model.modelled ? std::move(value) : Value(); };
  const auto with_context = [&](Value value) { return model.context > 0 ? std::move(value) : Value(); };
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
      .set("expert_bytes", if_modelled(model.expert_bytes))
      .set("types", std::move(types))
      .set("layers", model.layers)
      .set("hidden_size", if_modelled(model.hidden_size))
      .set("vocabulary", if_modelled(model.vocabulary))
      .set("context", with_context(model.context))
      .set("heads", if_modelled(model.heads))
      .set("kv_heads", if_modelled(model.kv_heads))
      .set("latent_attention", if_modelled(model.latent_attention))
      .set("window", if_modelled(model.window))
      .set("windowed_layers", if_modelled(model.windowed_layers))
      .set("experts", if_modelled(model.experts))
      .set("experts_used", if_modelled(model.experts_used))
      .set("kv_type", if_modelled(model.kv_type))
      .set("kv_bytes_per_token", if_modelled(model.kv_bytes_per_token))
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
