#include "sim/model/weights/weight_format.hpp"

#include <algorithm>

namespace spillcast {
namespace {

/// The types that PyTorch programs use. They quantise the blocks' matrices and nothing else.
bool is_library_type(std::string_view name) {
  return name.starts_with("int") || name == "fp8" || name == "nf4" || name == "mxfp4" || name == "nvfp4";
}

std::string integer_format(const Field& bits) {
  if (bits.integer() == 4) return "int4_g128";
  return bits.integer() == 8 ? "int8" : "";
}

/// llm-compressor describes groups of layers. The first stands for all.
std::string compressed_format(const Field& settings) {
  for (const auto& [name, group] : settings.at("config_groups").members()) {
    const Field weights = group.at("weights");
    if (weights.at("type").text() != "float") return integer_format(weights.at("num_bits"));
    return weights.at("num_bits").integer() == 4 ? "nvfp4" : "fp8";
  }
  return "";
}

std::string format_in(const Field& settings) {
  const auto is_set = [&](std::string_view key) { return settings.find(key) && settings.at(key).flag(); };
  const std::optional<Field> method_field = settings.find("quant_method");
  std::string method = method_field ? lower_case(method_field->text()) : "";
  if (method == "fp8" || method == "mxfp4") return method;
  if (method == "fbgemm_fp8") return "fp8";
  if (method == "compressed-tensors") return compressed_format(settings);
  if (is_set("load_in_4bit")) return "nf4";
  if (is_set("load_in_8bit")) return "int8";
  if (method == "gptq" || method == "awq")
    return integer_format(settings.at(settings.find("w_bit") ? "w_bit" : "bits"));
  return "";
}

}  // namespace

DataType WeightFormat::type_of(const Tensor& weight, const Architecture& model) const {
  if (!is_matrix(weight)) return as_gguf ? types::fp32 : rest;
  if (mix) return mix->type_of(weight, model);
  const bool in_block = weight.layer >= 1 && weight.layer <= std::ssize(model.blocks);
  const bool experts_only = name == "mxfp4" && model.experts.count > 0;
  return in_block && (!experts_only || weight.role == Role::expert) ? type : rest;
}

std::optional<WeightFormat> find_weight_format(std::string_view name, DataType half, bool as_gguf) {
  std::string wanted = lower_case(trim(name));
  std::replace(wanted.begin(), wanted.end(), '-', '_');
  if (as_gguf && wanted == "mxfp4") wanted = "mxfp4_moe";
  const std::optional<DataType> type = find_data_type(wanted);
  if (type && type->encoding == Encoding::index) return {};
  if (type && (type->is_plain() || is_library_type(type->name))) {
    return WeightFormat{std::string(type->name), *type, type->is_plain() ? *type : half, {}, as_gguf};
  }
  std::optional<GgmlMix> mix = GgmlMix::find(wanted);
  if (!mix) return {};
  return WeightFormat{mix->name(), types::fp16, types::fp16, mix, true};
}

Error unknown_format(const TypedName& name) {
  std::vector<std::string> known = ggml_mix_names();
  for (std::string& type : data_type_names()) known.push_back(std::move(type));
  return bad_input(name.where, "unknown weight type " + in_quotes(name.text),
                   suggest_names(name.text, known) +
                       " For any other, also set model.weights_size to the size of its files.");
}

std::string quantized_format(const Config& config) {
  const std::optional<Field> settings = config.find_inherited({"quantization_config"});
  if (!settings) return "";
  std::string name = format_in(*settings);
  if (!name.empty()) return name;
  throw settings->error(
      "this quantisation is not modelled",
      "Give the nearest type with --weights, and set model.weights_size to the size of the files.");
}

void set_type(Tensor& weight, DataType type) {
  weight.type = type;
  weight.bytes = type.row_bytes == 0 ? type.bytes_of(weight.values())
                                     : type.matrix_bytes(weight.experts * weight.rows, weight.columns);
}

bool is_matrix(const Tensor& weight) {
  if (!weight.is_weight() || weight.rows == 1) return false;
  const std::string_view module = module_of(weight);
  return module != "ffn_gate_inp" && module != "position_embd";
}

}  // namespace spillcast
