#include "sim/model/families/families.hpp"

namespace spillcast {

namespace families {
using Description = Architecture(const Config&);
Description bloom, deepseek_v2, deepseek_v3, falcon, gemma, gemma2, gemma3, glm4_moe, gpt2, gpt_neox, gpt_oss,
    gptj, llama, llama4, mistral, mixtral, opt, phi3, qwen2, qwen3, qwen3_moe;

using GgufAdapter = void(Value&, const CheckpointIndex&);
GgufAdapter falcon_from_gguf, llama_from_gguf;
}  // namespace families

std::span<const Family> model_families() {
  static constexpr Family all[] = {
      {"bloom", "bloom", families::bloom},
      {"deepseek_v2", "deepseek2", families::deepseek_v2},
      {"deepseek_v3", "", families::deepseek_v3},
      {"falcon", "falcon", families::falcon, families::falcon_from_gguf},
      {"gemma", "gemma", families::gemma},
      {"gemma2", "gemma2", families::gemma2},
      {"gemma3", "gemma3", families::gemma3},
      {"gemma3_text", "", families::gemma3},
      {"glm4_moe", "glm4moe", families::glm4_moe},
      {"gpt2", "gpt2", families::gpt2},
      {"gpt_neox", "gptneox", families::gpt_neox},
      {"gpt_oss", "gpt-oss", families::gpt_oss},
      {"gptj", "gptj", families::gptj},
      {"kimi_k2", "", families::deepseek_v3},
      {"llama", "llama", families::llama, families::llama_from_gguf},
      {"llama4", "llama4", families::llama4},
      {"llama4_text", "", families::llama4},
      {"mistral", "", families::mistral},
      {"mixtral", "", families::mixtral},
      {"opt", "", families::opt},
      {"phi3", "phi3", families::phi3},
      {"qwen2", "qwen2", families::qwen2},
      {"qwen3", "qwen3", families::qwen3},
      {"qwen3_moe", "qwen3moe", families::qwen3_moe},
  };
  return all;
}

const Family* find_family(const Config& config) {
  const std::optional<Field> type = config.find_inherited({"model_type"});
  if (!type) return nullptr;
  const std::string wanted = lower_case(type->text());
  for (const Family& family : model_families()) {
    if (family.model_type == wanted) return &family;
  }
  return nullptr;
}

Architecture read_architecture(const Config& config) {
  const Family* family = find_family(config);
  if (family == nullptr) {
    const std::optional<Field> named = config.find_inherited({"model_type"});
    const Field type = named ? *named : config.at({"model_type"});
    std::vector<std::string> known;
    for (const Family& other : model_families()) known.emplace_back(other.model_type);
    throw type.error("the architecture " + in_quotes(type.text()) + " is not modelled",
                     "Choose a model of one of these types: " + join(known, ", ") + ".");
  }
  Architecture model = family->describe(config);
  model.family = family->model_type;
  if (config.nested() && model.not_executable.empty())
    model.not_executable = "a model that also takes images";
  return model;
}

}  // namespace spillcast
