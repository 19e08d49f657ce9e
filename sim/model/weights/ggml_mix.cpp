#include "sim/model/weights/ggml_mix.hpp"

#include <algorithm>

#include "sim/model/weights/ggml_rules.hpp"

namespace spillcast {
namespace {

using NamePair = std::pair<std::string_view, std::string_view>;

/// The main type of each mix that is not named after it.
constexpr NamePair bases[] = {{"q2_k_s", "q2_k"},  {"q3_k_s", "q3_k"},       {"q3_k_m", "q3_k"},
                              {"q3_k_l", "q3_k"},  {"q4_k_s", "q4_k"},       {"q4_k_m", "q4_k"},
                              {"q5_k_s", "q5_k"},  {"q5_k_m", "q5_k"},       {"iq2_s", "iq2_xs"},
                              {"iq2_m", "iq2_s"},  {"iq3_xs", "iq3_s"},      {"iq3_m", "iq3_s"},
                              {"iq3_kl", "iq3_k"}, {"iq2_m_r4", "iq2_s_r4"}, {"mxfp4_moe", "q8_0"}};

/// Mixes that follow the rules of another.
constexpr NamePair followers[] = {{"q3_k", "q3_k_m"},    {"q4_k", "q4_k_m"},       {"q5_k", "q5_k_m"},
                                  {"q2_k_r4", "q2_k_s"}, {"q3_k_r4", "q3_k_s"},    {"q4_k_r4", "q4_k_s"},
                                  {"q5_k_r4", "q5_k_s"}, {"iq1_s_r4", "iq1_s_r4"}, {"iq1_m_r4", "iq1_m_r4"}};

constexpr std::pair<std::int64_t, std::string_view> file_types[] = {
    {0, "fp32"},    {1, "fp16"},    {2, "q4_0"},       {3, "q4_1"},    {7, "q8_0"},     {8, "q5_0"},
    {9, "q5_1"},    {10, "q2_k"},   {11, "q3_k_s"},    {12, "q3_k_m"}, {13, "q3_k_l"},  {14, "q4_k_s"},
    {15, "q4_k_m"}, {16, "q5_k_s"}, {17, "q5_k_m"},    {18, "q6_k"},   {19, "iq2_xxs"}, {20, "iq2_xs"},
    {21, "q2_k_s"}, {22, "iq3_xs"}, {23, "iq3_xxs"},   {24, "iq1_s"},  {25, "iq4_nl"},  {26, "iq3_s"},
    {27, "iq3_m"},  {28, "iq2_s"},  {29, "iq2_m"},     {30, "iq4_xs"}, {31, "iq1_m"},   {32, "bf16"},
    {36, "tq1_0"},  {37, "tq2_0"},  {38, "mxfp4_moe"}, {146, "iq3_kl"}};

std::string_view look_up(std::span<const NamePair> pairs, std::string_view name, std::string_view fallback) {
  const auto found =
      std::find_if(pairs.begin(), pairs.end(), [&](const NamePair& pair) { return pair.first == name; });
  return found == pairs.end() ? fallback : found->second;
}

bool is_interleaved(std::string_view name) {
  return name.ends_with("_r4") || name.ends_with("_r8");
}

DataType with_interleaved_rows(DataType type) {
  const std::string name(type.name);
  return find_data_type(name + "_r4").value_or(find_data_type(name + "_r8").value_or(type));
}

bool covers(std::string_view part, std::string_view module) {
  // A fused matrix that gives v counts as v.
  if (part == "attn_v") return module == part || module == "attn_qkv" || module == "attn_kv_b";
  if (part == "shexp" || part == "exps") return module.ends_with(part);
  return part.starts_with("ffn") ? module.starts_with(part) : module == part;
}

}  // namespace

std::optional<GgmlMix> GgmlMix::find(std::string_view name) {
  const std::optional<DataType> base = find_data_type(look_up(bases, name, name));
  if (!base || base->encoding == Encoding::index) return {};
  GgmlMix mix;
  mix.base_ = *base;
  mix.interleaved_ = is_interleaved(name);
  const std::string_view followed =
      look_up(followers, name, mix.interleaved_ ? name.substr(0, name.size() - 3) : name);
  mix.name_ = mix.interleaved_ ? name : followed;
  const std::span<const MixRule> rules = ggml_mix_rules();
  for (std::size_t index = 0; index < rules.size(); ++index) {
    const std::vector<std::string_view> names = split(rules[index].mixes, ' ');
    if (names[0] != "*" && std::find(names.begin(), names.end(), followed) == names.end()) continue;
    const DataType type = data_type(rules[index].type);
    const bool looked_up = rules[index].part == "token_embd" || rules[index].part == "output";
    mix.rules_.emplace_back(index, mix.interleaved_ && !looked_up ? with_interleaved_rows(type) : type);
  }
  return mix;
}

DataType GgmlMix::type_of(const Tensor& matrix, const Architecture& model) const {
  std::string_view module = module_of(matrix);
  if (module == "token_embd" && model.tied) module = "output";
  if (module == "output" && matrix.columns % base_.block_values != 0)
    return fit_to_row(data_type("q8_0"), matrix.columns);
  const MixSite site{model, matrix.layer - 1, std::ssize(model.blocks)};
  for (const auto& [index, type] : rules_) {
    const MixRule& rule = ggml_mix_rules()[index];
    if (covers(rule.part, module) && (rule.applies == nullptr || rule.applies(site)))
      return fit_to_row(type, matrix.columns);
  }
  return fit_to_row(base_, matrix.columns);
}

DataType fit_to_row(DataType type, std::int64_t columns) {
  if (columns % type.block_values == 0) return type;
  if (columns % 32 != 0) return types::fp16;
  if (type.bits() < 4.5) return data_type(type.name.starts_with("iq") ? "iq4_nl" : "q4_0");
  return data_type(type.bits() < 5.5 ? "q5_0" : type.bits() < 6 ? "q5_1" : "q8_0");
}

std::vector<std::string> ggml_mix_names() {
  std::vector<std::string> names;
  for (const auto& [name, base] : bases) {
    if (!find_data_type(name)) names.emplace_back(name);
  }
  return names;
}

std::string_view ggml_mix_name(std::int64_t file_type) {
  for (const auto& [number, name] : file_types) {
    if (number == file_type) return name;
  }
  return {};
}

std::string_view module_of(const Tensor& weight) {
  const std::string_view stem = std::string_view(weight.name).substr(0, weight.name.rfind('.'));
  return stem.substr(stem.rfind('.') + 1);
}

}  // namespace spillcast
