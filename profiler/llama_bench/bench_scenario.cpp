#include "profiler/llama_bench/bench_scenario.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "sim/machine/cpu_catalogue.hpp"
#include "sim/model/graph_counts.hpp"
#include "sim/model/model.hpp"
#include "sim/model/model_catalogue.hpp"

namespace spillcast {
namespace {

/// "llama 7B Q4_K - Medium" is q4_k_m, and "qwen2 7B IQ2_XS - 2.3125 bpw" is iq2_xs.
std::string weights_of(std::string_view model_type) {
  const std::string text = lower_case(model_type);
  for (const std::string_view word : split(text, ' ')) {
    if (word == "f16" || word == "f32") return "fp" + std::string(word.substr(1));
    if (word == "bf16" || word == "mxfp4") return std::string(word);
    if (word.find('_') == std::string_view::npos || !(word.starts_with('q') || word.starts_with("iq")))
      continue;
    const std::size_t dash = text.find(" - ");
    const bool sized = word.ends_with("_k") && word.starts_with('q') && dash != std::string::npos;
    if (word == "q2_k" && text.ends_with("medium")) return "q2_k";
    return std::string(word) + (sized ? "_" + text.substr(dash + 3, 1) : "");
  }
  return "fp16";
}

std::string model_with_parameters(const BenchTest& test) {
  // The table rounds a count to three digits.
  double nearest = 0.005;
  std::string found;
  static const auto catalogue = [] {
    std::vector<std::pair<std::string, double>> counts;
    for (const std::string& name : catalogue_model_names()) {
      ModelSource source = find_catalogue_model({name});
      if (!source.network)
        counts.emplace_back(name, count_graph(build_model(std::move(source), {}, {}).graph).parameters);
    }
    return counts;
  }();
  for (const auto& [name, parameters] : catalogue) {
    const double distance = std::abs(test.parameters / parameters - 1);
    if (distance >= nearest) continue;
    nearest = distance;
    found = name;
  }
  if (!found.empty()) return found;
  throw bad_input(
      test.where,
      fmt::format("the file of the model {} is not at hand, and none in the catalogue has its size",
                  in_quotes(test.model_type)),
      "Name it with --model NAME_OR_PATH.");
}

bool exists(const std::string& path) {
  return ::access(path.c_str(), R_OK) == 0;
}

class Settings {
 public:
  Settings(const BenchTest& test, const std::vector<KeyValue>& known) : test_(test), known_(known) {}

  void add_job() {
    add("job.prompt", std::to_string(test_.prompt));
    // llama-bench times its own decode steps after the prompt, which writes a token too.
    add("job.output", std::to_string(test_.output + (test_.prompt > 0 && test_.output > 0 ? 1 : 0)));
    add("job.depth", std::to_string(test_.depth));
    add("engine.name", test_.from_ik ? "ik_llama.cpp" : "llama.cpp");
    add("engine.args", test_.flags);
    if (!test_.month.empty()) add("engine.date", test_.month);
  }

  void add_model(const std::string& folder) {
    const KeyValue* named = find_known("model.name");
    if (named != nullptr && lower_case(named->value).ends_with(".gguf")) return;
    for (const std::string& path : {test_.model_file, folder + test_.model_file}) {
      if (named == nullptr && !test_.model_file.empty() && exists(path)) return add("model.name", path);
    }
    if (named == nullptr) add("model.name", model_with_parameters(test_));
    add("model.weights", weights_of(test_.model_type));
    if (test_.model_bytes > 0) add("model.weights_size", fmt::format("{} B", test_.model_bytes));
  }

  void add_gpus() {
    Value names = Value::list();
    for (const std::string& name : test_.gpus) names.push(name);
    if (!test_.gpus.empty()) return add("machine.gpu", to_json(names, 0));
    if (test_.cpu_only) return add("machine.gpu", "none");
    if (find_known("machine.gpu") != nullptr) return;
    throw bad_input(test_.where, "the output does not name the GPU", "Give --gpu NAME, or --here.");
  }

  void add_host() {
    // The model ran, so there was room for it unless the user says otherwise.
    if (find_known("machine.ram") == nullptr) {
      add("machine.ram", fmt::format("{} GiB", std::max<Bytes>(64, 2 * test_.model_bytes / gib)));
    }
    if (find_known("machine.cpu") != nullptr) return;
    const std::optional<CpuSheet> sheet = find_cpu(test_.cpu);
    if (sheet) add("machine.cpu", sheet->name);
    if (!sheet && test_.threads > 0) add("machine.cpu_cores", std::to_string(test_.threads));
  }

  std::vector<KeyValue> all() && {
    settings_.insert(settings_.end(), known_.begin(), known_.end());
    return std::move(settings_);
  }

 private:
  void add(const std::string& key, const std::string& value) {
    settings_.push_back({key, value, test_.where + ", " + key});
  }

  const KeyValue* find_known(std::string_view key) const {
    const auto found = std::ranges::find(known_, key, &KeyValue::key);
    return found == known_.end() ? nullptr : &*found;
  }

  const BenchTest& test_;
  const std::vector<KeyValue>& known_;
  std::vector<KeyValue> settings_;
};

}  // namespace

Scenario scenario_of(const BenchTest& test, const std::vector<KeyValue>& known, const std::string& folder) {
  Settings settings(test, known);
  settings.add_job();
  settings.add_model(folder);
  settings.add_gpus();
  settings.add_host();
  return read_scenario("", std::move(settings).all());
}

}  // namespace spillcast
