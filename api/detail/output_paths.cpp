#include "api/detail/output_paths.hpp"

#include <filesystem>

#include "base/files.hpp"

namespace spillcast {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> model_files(const Situation& situation) {
  const std::vector<std::string>& weights = situation.model->checkpoint.files;
  std::vector<fs::path> files(weights.begin(), weights.end());
  const fs::path named = situation.scenario.model.name.text;
  files.push_back(named);
  for (const char* name : {"config.json", "tokenizer.json", "model.safetensors.index.json"}) {
    files.push_back(named / name);
    if (!weights.empty()) files.push_back(fs::path(weights.front()).replace_filename(name));
  }
  return files;
}

}  // namespace

void check_output_paths(std::initializer_list<std::string> paths, const Situation& situation,
                        std::initializer_list<std::string> inputs) {
  std::error_code absent;
  for (const std::string& path : paths) {
    if (path.empty()) continue;
    for (const fs::path& file : model_files(situation)) {
      if (fs::equivalent(path, file, absent)) {
        throw bad_input(printable(path), "this is one of the model's files", "Name another file.");
      }
    }
    for (const std::string& input : inputs) {
      if (fs::equivalent(path, input, absent))
        throw bad_input(printable(path), "this is a file that the run reads", "Name another file.");
    }
    // Opening a pipe and closing it again would end its reader.
    if (!fs::is_fifo(path, absent)) const AtomicFile trial(path);
  }
}

}  // namespace spillcast
