#include "sim/model/graph_json.hpp"

#include <cmath>
#include <limits>
#include <type_traits>

#include "sim/model/check_graph.hpp"
#include "sim/model/training/check_training_graph.hpp"

namespace spillcast {
namespace {

// Each `members` lists a type's keys once, for writing and for reading.

void members(const ImageShape* /*tag*/, auto visit) {
  visit("channels", &ImageShape::channels);
  visit("height", &ImageShape::height);
  visit("width", &ImageShape::width);
}

void members(const Stride* /*tag*/, auto visit) {
  visit("size", &Stride::size);
  visit("step", &Stride::step);
  visit("padding", &Stride::padding);
  visit("dilation", &Stride::dilation);
}

void members(const Tensor* /*tag*/, auto visit) {
  visit("name", &Tensor::name);
  visit("role", &Tensor::role);
  visit("type", &Tensor::type);
  visit("layer", &Tensor::layer);
  visit("per", &Tensor::per);
  visit("columns", &Tensor::columns);
  visit("rows", &Tensor::rows);
  visit("experts", &Tensor::experts);
  visit("bytes", &Tensor::bytes);
  visit("stored_as", &Tensor::stored_as);
  visit("image", &Tensor::image);
}

void members(const Operand* /*tag*/, auto visit) {
  visit("tensor", &Operand::tensor);
  visit("first_column", &Operand::first_column);
  visit("columns", &Operand::columns);
}

void members(const Attributes* /*tag*/, auto visit) {
  visit("scale", &Attributes::scale);
  visit("epsilon", &Attributes::epsilon);
  visit("activation", &Attributes::activation);
  visit("transposed", &Attributes::transposed);
  visit("normalize_shares", &Attributes::normalize_shares);
  visit("position_offset", &Attributes::position_offset);
  visit("experts_used", &Attributes::experts_used);
  visit("rotary_columns", &Attributes::rotary_columns);
  visit("heads", &Attributes::heads);
  visit("kv_heads", &Attributes::kv_heads);
  visit("head_columns", &Attributes::head_columns);
  visit("value_columns", &Attributes::value_columns);
  visit("window", &Attributes::window);
  visit("latent_columns", &Attributes::latent_columns);
  visit("routing_evenness", &Attributes::routing_evenness);
  visit("down", &Attributes::down);
  visit("across", &Attributes::across);
  visit("groups", &Attributes::groups);
  visit("counts_padding", &Attributes::counts_padding);
}

void members(const Operation* /*tag*/, auto visit) {
  visit("name", &Operation::name);
  visit("kind", &Operation::kind);
  visit("layer", &Operation::layer);
  visit("inputs", &Operation::inputs);
  visit("outputs", &Operation::outputs);
  visit("weight", &Operation::weight);
  visit("bias", &Operation::bias);
  visit("cache", &Operation::cache);
  visit("attributes", &Operation::attributes);
  visit("duty", &Operation::duty);
  visit("origin", &Operation::origin);
  visit("opens_sums", &Operation::opens_sums);
}

void members(const Graph* /*tag*/, auto visit) {
  visit("blocks", &Graph::blocks);
  visit("input", &Graph::input);
  visit("logits", &Graph::logits);
  visit("not_executable", &Graph::not_executable);
  visit("rotary_frequencies", &Graph::rotary_frequencies);
  visit("tensors", &Graph::tensors);
  visit("operations", &Graph::operations);
}

template <class T>
constexpr bool is_list = false;
template <class T>
constexpr bool is_list<std::vector<T>> = true;

template <class T>
Value write(const T& item) {
  if constexpr (std::is_enum_v<T>) {
    return name_of(item);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return item;
  } else if constexpr (std::is_same_v<T, DataType>) {
    return item.name;
  } else if constexpr (is_list<T>) {
    Value list = Value::list();
    for (const auto& element : item) list.push(write(element));
    return list;
  } else {
    static const T defaults{};
    Value object = Value::object();
    members(&item, [&](const char* key, auto member) {
      if (!(item.*member == defaults.*member)) object.append(key, write(item.*member));
    });
    return object;
  }
}

template <class T>
void read(const Field& field, T& item) {
  if constexpr (std::is_enum_v<T>) {
    item = field.choice<T>();
  } else if constexpr (std::is_same_v<T, bool>) {
    item = field.flag();
  } else if constexpr (std::is_integral_v<T>) {
    item =
        static_cast<T>(field.integer(-1, std::min<std::int64_t>(max_bytes, std::numeric_limits<T>::max())));
  } else if constexpr (std::is_same_v<T, float>) {
    if (std::abs(field.number()) > std::numeric_limits<float>::max())
      throw field.error("it is too large", "Give a number that fp32 holds.");
    item = static_cast<float>(field.number());
  } else if constexpr (std::is_same_v<T, std::string>) {
    item = field.text();
  } else if constexpr (std::is_same_v<T, DataType>) {
    const std::optional<DataType> type = find_data_type(field.text());
    if (!type)
      throw field.error("unknown type " + in_quotes(field.text()),
                        suggest_names(field.text(), data_type_names()));
    item = *type;
  } else if constexpr (is_list<T>) {
    for (const Field& element : field.items()) read(element, item.emplace_back());
  } else {
    for (const auto& entry : field.members()) {
      bool known = false;
      members(&item, [&](const char* key, auto member) {
        if (entry.first != key) return;
        read(entry.second, item.*member);
        known = true;
      });
      if (!known)
        throw entry.second.error("unknown key", "Remove it, or write the file again with spillcast.");
    }
  }
}

}  // namespace

Value graph_to_json(const Graph& graph) {
  return write(graph);
}

Graph graph_from_json(const Field& field) {
  Graph graph;
  read(field, graph);
  (graph.trains() ? check_training_graph : check_graph)(graph, field.where());
  return graph;
}

}  // namespace spillcast
