#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "sim/model/architecture.hpp"

namespace spillcast {

/// Appends tensors and operations to a graph, and names them after the layer that it is in.
class GraphWriter {
 public:
  GraphWriter(const StoredNames& stored, std::int32_t blocks);

  void begin_layer(std::int32_t layer);

  /// Its type and size are left for `set_weight_types`.
  TensorId weight(std::string_view module, std::int64_t rows, std::int64_t columns, std::int32_t experts = 1);
  TensorId bias(std::string_view module, std::int64_t columns, std::int32_t experts = 1);
  TensorId tensor(std::string_view name, Role role, DataType type, Rows per, std::int64_t columns);
  /// An activation with a row wherever `like` has one.
  Operand activation(std::string_view name, const Operand& like, std::int64_t columns);

  /// Adds an operation with one output of `columns`, named as it is. The reference lasts until the next one.
  Operation& add(OperationKind kind, std::string_view name, std::initializer_list<Operand> inputs,
                 std::int64_t columns);
  Operation& add(OperationKind kind, std::string_view name, std::initializer_list<Operand> inputs,
                 std::initializer_list<Operand> outputs);

  Graph& graph() { return graph_; }

 private:
  TensorId parameter(std::string_view module, std::string_view suffix, std::int64_t rows,
                     std::int64_t columns, std::int32_t experts);

  const StoredNames& stored_;
  Graph graph_;
  std::int32_t layer_ = 0;
  std::string prefix_;
  std::string stored_prefix_;
};

}  // namespace spillcast
