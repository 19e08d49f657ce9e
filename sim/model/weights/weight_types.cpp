#include "sim/model/weights/weight_types.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sim/model/files/gguf_tensors.hpp"
#include "sim/model/graph_counts.hpp"
#include "sim/model/weights/weight_format.hpp"
#include "sim/model/weights/weights_size.hpp"

namespace spillcast {
namespace {

class WeightTyper {
 public:
  WeightTyper(Model& model, const Architecture& architecture, const ModelSource& source,
              const ModelChoice& choice, const GraphOptions& options)
      : model_(model),
        architecture_(architecture),
        source_(source),
        choice_(choice),
        config_(Field(*source.config, source.where)),
        as_gguf_(options.as_gguf || source.gguf) {}

  void run() {
    const std::optional<WeightFormat> chosen =
        choice_.weights ? find_format(choice_.weights->text) : std::nullopt;
    const bool has_tensors = !source_.checkpoint.tensors.empty();
    if (choice_.weights && !chosen) {
      apply(stand_in_for(*choice_.weights));
    } else if (source_.gguf && has_tensors && (!chosen || chosen->name == gguf_format())) {
      take_gguf_tensors();
    } else if (chosen) {
      apply(*chosen);
    } else {
      apply(own_format());
      if (has_tensors && !as_gguf_) take_safetensors_types();
    }
    if (choice_.experts) retype_experts(*choice_.experts);
    if (choice_.weights_size) resize(*choice_.weights_size);
  }

 private:
  std::optional<DataType> declared_type() const {
    const std::optional<Field> field = config_.find_inherited({"dtype", "torch_dtype"});
    return field ? find_data_type(field->text()) : std::nullopt;
  }

  std::optional<WeightFormat> find_format(std::string_view name) const {
    return find_weight_format(name, declared_type() == types::bf16 ? types::bf16 : types::fp16, as_gguf_);
  }

  std::string gguf_format() const {
    if (const std::optional<Field> named = config_.find({"file_type"})) return named->text();
    return source_.checkpoint.tensors.empty() ? "fp16" : std::string(main_type(source_.checkpoint).name);
  }

  WeightFormat own_format() const {
    std::string name = source_.gguf ? gguf_format() : quantized_format(config_);
    if (name.empty() && !source_.checkpoint.tensors.empty()) name = main_type(source_.checkpoint).name;
    if (name.empty()) {
      const std::optional<Field> declared = config_.find_inherited({"dtype", "torch_dtype"});
      name = declared && declared->text() != "auto" ? declared->text() : "fp16";
    }
    if (std::optional<WeightFormat> format = find_format(name)) return *std::move(format);
    throw config_.error("weights stored as " + in_quotes(name) + " are not modelled",
                        "Give their type with --weights.");
  }

  /// For a type that is known only by its size.
  WeightFormat stand_in_for(const TypedName& name) {
    if (!choice_.weights_size) throw unknown_format(name);
    const std::string_view nearest =
        format_near(8.0 * *choice_.weights_size / count_graph(model_.graph).parameters);
    model_.warnings.push_back(
        fmt::format("The weight type {} is unknown. It is timed as {}, at the size given.",
                    in_quotes(name.text), nearest));
    return *find_format(nearest);
  }

  void apply(const WeightFormat& format) {
    model_.weights = format.name;
    for (Tensor& weight : model_.graph.tensors) {
      if (weight.is_weight()) set_type(weight, format.type_of(weight, architecture_));
    }
  }

  void take_gguf_tensors() {
    model_.weights = gguf_format();
    take_gguf_types(model_.graph, index_checkpoint(source_.checkpoint), printable(source_.where));
    if (choice_.layers || choice_.experts || choice_.weights_size) return;
    const Bytes used = count_graph(model_.graph).weight_bytes;
    model_.unused_bytes = -used;
    for (const StoredTensor& stored : source_.checkpoint.tensors) model_.unused_bytes += stored.bytes;
    if (model_.unused_bytes > used / 100) {
      model_.warnings.push_back("The file holds " + format_size(model_.unused_bytes) +
                                " of tensors that a forward pass does not use. Predictions leave them out.");
    }
  }

  /// A packed tensor has another name, type or size than the weight that it holds, and keeps the estimate.
  void take_safetensors_types() {
    const CheckpointIndex index = index_checkpoint(source_.checkpoint);
    for (Tensor& weight : model_.graph.tensors) {
      const StoredTensor* stored = weight.is_weight() ? find_stored(index, stored_name(weight)) : nullptr;
      if (stored != nullptr && stored->type.is_plain() && stored->values() >= weight.rows * weight.columns)
        set_type(weight, stored->type);
    }
  }

  void retype_experts(const TypedName& name) {
    std::optional<WeightFormat> format = find_format(name.text);
    if (!format) format = stand_in_for(name);
    if (architecture_.experts.count == 0)
      model_.warnings.emplace_back("model.experts has no effect: the model has no routed experts.");
    // Here q4_k means that very type, where for a whole file it means a mix.
    const std::optional<DataType> type = format->mix ? find_data_type(name.text) : std::nullopt;
    for (Tensor& weight : model_.graph.tensors) {
      if (weight.role != Role::expert || !is_matrix(weight)) continue;
      set_type(weight, type ? fit_to_row(*type, weight.columns) : format->type_of(weight, architecture_));
    }
  }

  void resize(Bytes size) {
    const Bytes estimate = count_graph(model_.graph).weight_bytes;
    fit_weights_to_size(model_.graph, size);
    if (std::abs(std::log2(1.0 * size / estimate)) < 0.75) return;
    model_.warnings.push_back(
        fmt::format("model.weights_size is {}, but {} weights of this model take about {}.",
                    format_size(size), model_.weights, format_size(estimate)));
  }

  Model& model_;
  const Architecture& architecture_;
  const ModelSource& source_;
  const ModelChoice& choice_;
  Config config_;
  bool as_gguf_;
};

}  // namespace

void set_weight_types(Model& model, const Architecture& architecture, const ModelSource& source,
                      const ModelChoice& choice, const GraphOptions& options) {
  WeightTyper(model, architecture, source, choice, options).run();
}

}  // namespace spillcast
