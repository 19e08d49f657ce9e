#include "sim/model/model.hpp"

#include "sim/model/build_graph.hpp"
#include "sim/model/families/families.hpp"
#include "sim/model/model_catalogue.hpp"

namespace spillcast {

Model load_model(const ModelChoice& choice, const GraphOptions& options) {
  const CatalogueModel entry = find_catalogue_model(choice.name);
  Architecture architecture = read_architecture(Config(Field(entry.config, entry.where)));
  if (choice.layers && *choice.layers < std::ssize(architecture.blocks))
    architecture.blocks.resize(*choice.layers);
  const std::optional<DataType> type = choice.weights ? find_data_type(choice.weights->text) : types::fp16;
  if (!type) throw bad_input(choice.weights->where, "unknown weight type", "Use fp32, fp16 or bf16.");
  Model model{entry.name, architecture.family, std::string(type->name)};
  if (options.for_executor && type == types::fp32) model.kv_type = types::fp32;
  model.context = architecture.context;
  model.graph = build_graph(architecture,
                            {options.generating, options.for_executor ? types::fp32 : *type, model.kv_type});
  for (Tensor& tensor : model.graph.tensors) {
    if (!tensor.is_weight()) continue;
    tensor.type = *type;
    tensor.bytes = type->bytes_of(tensor.values());
  }
  return model;
}

}  // namespace spillcast
