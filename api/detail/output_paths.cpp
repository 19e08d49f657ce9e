#include "api/detail/output_paths.hpp"

#include <filesystem>

#include "base/files.hpp"

namespace spillcast {

void check_output_paths(std::initializer_list<std::string> paths, const std::vector<std::string>& inputs) {
  std::error_code absent;
  for (const std::string& path : paths) {
    // Opening a pipe and closing it again would end its reader.
    if (path.empty() || std::filesystem::is_fifo(path, absent)) continue;
    for (const std::string& input : inputs) {
      if (std::filesystem::equivalent(path, input, absent))
        throw bad_input(printable(path), "this is a file that the command reads", "Name another file.");
    }
    const AtomicFile trial(path);
  }
}

void check_output_paths(std::initializer_list<std::string> paths, std::vector<std::string> inputs,
                        const Situation& situation) {
  const Scenario& scenario = situation.scenario;
  const std::vector<std::string>& weights = situation.model->checkpoint.files;
  inputs.insert(inputs.end(), weights.begin(), weights.end());
  inputs.push_back(scenario.model.name.text);
  for (const char* name : {"config.json", "tokenizer.json", "model.safetensors.index.json"}) {
    inputs.push_back(std::filesystem::path(scenario.model.name.text) / name);
    if (!weights.empty()) inputs.push_back(std::filesystem::path(weights.front()).replace_filename(name));
  }
  if (scenario.machine.profile) inputs.push_back(scenario.machine.profile->text);
  check_output_paths(paths, inputs);
}

}  // namespace spillcast
