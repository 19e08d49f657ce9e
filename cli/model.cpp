#include "api/model.hpp"

#include "cli/scenario_options.hpp"
#include "cli/text/model_text.hpp"

namespace spillcast {
namespace {

int run_model(const Arguments& arguments) {
  Question question = question_of(arguments);
  // First, so that --set overrides it as it does a scenario's.
  // python/spillcast/__main__.py relies on that to swap a repository's id for its files.
  question.settings.insert(question.settings.begin(),
                           {"model.name", arguments.value("NAME_OR_PATH"), "model"});
  const ModelDescription model = describe_model(question);
  for (const std::string& warning : model.warnings) print_warning(warning);
  print(arguments.json() ? to_json(model) + "\n" : model_text(model, standard_output()));
  return 0;
}

int run_list_models(const Arguments& arguments) {
  const std::vector<ModelDescription> models = list_models();
  print(arguments.json() ? to_json(models) + "\n" : models_text(models, standard_output()));
  return 0;
}

}  // namespace

Command model_command() {
  std::vector<Option> options{
      {"NAME_OR_PATH", "",
       "A catalogue name, a folder, or a GGUF, safetensors, config.json, ONNX or TOML file", true}};
  for (const Option& option : scenario_options()) {
    if (option.name == "--weights" || option.name == "--layers") options.push_back(option);
  }
  options.push_back({"--set", "KEY=VALUE", "Set another key, such as model.kv=q8_0 or job.image=512"});
  return {"model", "Describe a model: parameters, weights and KV cache",
          "spillcast model llama-3.1-70b --weights q4_k_m", options, run_model};
}

Command list_models_command() {
  return {
      "list models", "Show the models that are known by name", "spillcast list models", {}, run_list_models};
}

}  // namespace spillcast
