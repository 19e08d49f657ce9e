#include "sim/model/graph_writer.hpp"

namespace spillcast {
namespace {

std::string concatenate(std::string_view prefix, std::string_view middle, std::string_view suffix = {}) {
  std::string text;
  text.reserve(prefix.size() + middle.size() + suffix.size());
  text.append(prefix).append(middle).append(suffix);
  return text;
}

}  // namespace

GraphWriter::GraphWriter(const StoredNames& stored, std::int32_t blocks) : stored_(stored) {
  graph_.blocks = blocks;
  // More than any family needs: untouched room costs nothing, and growing would move every entry.
  graph_.tensors.reserve(48 * (blocks + 1));
  graph_.operations.reserve(28 * (blocks + 1));
}

void GraphWriter::begin_layer(std::int32_t layer) {
  layer_ = layer;
  const bool in_block = layer >= 1 && layer <= graph_.blocks;
  const std::string number = std::to_string(layer - 1);
  prefix_ = in_block ? concatenate("blk.", number, ".") : "";
  stored_prefix_ = in_block ? concatenate(stored_.block_prefix, number, ".") : "";
}

TensorId GraphWriter::parameter(std::string_view module, std::string_view suffix, std::int64_t rows,
                                std::int64_t columns, std::int32_t experts) {
  Tensor& added = graph_.tensors.emplace_back();
  added.name = concatenate(prefix_, module, suffix);
  added.role = experts > 1 ? Role::expert : Role::weight;
  added.layer = layer_;
  added.per = Rows::fixed;
  added.columns = columns;
  added.rows = rows;
  added.experts = experts;
  for (const auto& [name, stored_name] : stored_.modules) {
    if (name != module) continue;
    added.stored_as = concatenate(stored_prefix_, stored_name, suffix);
    break;
  }
  return static_cast<TensorId>(graph_.tensors.size() - 1);
}

TensorId GraphWriter::weight(std::string_view module, std::int64_t rows, std::int64_t columns,
                             std::int32_t experts) {
  return parameter(module, ".weight", rows, columns, experts);
}

TensorId GraphWriter::bias(std::string_view module, std::int64_t columns, std::int32_t experts) {
  return parameter(module, ".bias", 1, columns, experts);
}

TensorId GraphWriter::tensor(std::string_view name, Role role, DataType type, Rows per,
                             std::int64_t columns) {
  graph_.tensors.push_back({concatenate(prefix_, name), role, type, layer_, per, columns});
  return static_cast<TensorId>(graph_.tensors.size() - 1);
}

Operand GraphWriter::activation(std::string_view name, const Operand& like, std::int64_t columns) {
  return {tensor(name, Role::activation, types::fp16, graph_.tensors[like.tensor].per, columns), 0, columns};
}

Operation& GraphWriter::add(OperationKind kind, std::string_view name, std::initializer_list<Operand> inputs,
                            std::int64_t columns) {
  return add(kind, name, inputs, {activation(name, *inputs.begin(), columns)});
}

Operation& GraphWriter::add(OperationKind kind, std::string_view name, std::initializer_list<Operand> inputs,
                            std::initializer_list<Operand> outputs) {
  graph_.operations.push_back({std::string(name), kind, layer_, inputs, outputs});
  return graph_.operations.back();
}

}  // namespace spillcast
