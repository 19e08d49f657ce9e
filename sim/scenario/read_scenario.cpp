#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "base/files.hpp"
#include "sim/machine/profile.hpp"
#include "sim/scenario/entries.hpp"
#include "sim/scenario/keys.hpp"

namespace spillcast {
namespace {

constexpr Bytes largest_file = mib;
// A page of text in and a paragraph out, as llama-bench's defaults are.
constexpr std::int64_t default_prompt = 512;
constexpr std::int64_t default_output = 128;

/// No TOML document starts with a brace or a slash, or with a list of tables.
bool looks_like_json(std::string_view text) {
  text = trim(text);
  if (text.starts_with('[')) return trim(text.substr(1)).starts_with('{');
  return text.starts_with('{') || text.starts_with('/');
}

/// A pipe has no folder of its own.
std::string folder_of(const std::string& file) {
  if (file == "/dev/stdin" || file.starts_with("/dev/fd/") || file.starts_with("/proc/self/fd/")) return "";
  return file.substr(0, file.rfind('/') + 1);
}

std::string resolve_path(const std::string& name, const std::string& folder) {
  const char* home = std::getenv("HOME");
  if (name.starts_with("~/") && home != nullptr) return home + name.substr(1);
  if (name.starts_with('/') || folder.empty()) return name;
  return folder + (folder.ends_with('/') ? "" : "/") + name;
}

/// A catalogue name stays as it is.
std::string resolve_model(const std::string& name, const std::string& folder) {
  const std::string path = resolve_path(name, folder);
  const std::string lowered = lower_case(name);
  const auto ends_with = [&](std::string_view suffix) { return lowered.ends_with(suffix); };
  const bool is_path =
      name.starts_with('.') || name.starts_with('~') || access(path.c_str(), F_OK) == 0 ||
      std::ranges::any_of(name_list(".gguf", ".json", ".safetensors", ".onnx", ".toml"), ends_with);
  return is_path ? path : name;
}

/// Adds the settings that were read from the system, where nothing better is known, and returns those.
std::vector<std::string> add_detected(std::span<const KeyValue> settings, Entries& entries) {
  const Entries given = entries;
  const auto is_given = [&](const std::string& key) { return given.at(key).has_value(); };
  std::vector<std::string> detected;
  for (const KeyValue& setting : settings) {
    if (setting.yields_to.empty() || std::ranges::any_of(setting.yields_to, is_given)) continue;
    entries.add_setting(setting);
    detected.push_back(setting.key.substr(setting.key.find('.') + 1) + " = " + setting.value);
  }
  return detected;
}

/// Returns the profile's absolute path, and lets its keys stand wherever the scenario is silent.
std::string add_profile(const Entry& entry, Entries& entries, MachineSpec& machine) {
  const std::string path = resolve_path(Field(entry.value, entry.where).text(), entry.folder);
  machine.measured = std::make_shared<const Profile>(read_profile(path));
  const Value document = Value::object().set("machine", machine.measured->machine);
  Entries measured;
  measured.add_document(Field(document, path), "");
  entries.fill_from(measured);
  return std::filesystem::absolute(path);
}

void complete_job(Scenario& scenario, const Entries& entries) {
  Job& job = scenario.job;
  const auto drop = [&](std::string_view key, std::int64_t& count) {
    if (count > 0) {
      scenario.warnings.push_back(
          fmt::format("{}: a {} job does not use {}.", entries.at(key)->where, name_of(job.kind), key));
    }
    count = 0;
  };
  if (job.kind == JobKind::train && !scenario.given("job.batch")) {
    const std::int64_t ranks = std::int64_t{scenario.machine.gpus()} * scenario.machine.nodes.value_or(1);
    job.batch = checked_product(ranks, job.micro_batch.value_or(1));
  }
  if (job.kind != JobKind::generate) {
    if (job.sequence == 0) job.sequence = job.prompt > 0 ? std::exchange(job.prompt, 0) : default_prompt;
    drop("job.prompt", job.prompt);
    drop("job.output", job.output);
    drop("job.depth", job.depth);
    return;
  }
  drop("job.sequence", job.sequence);
  if (!scenario.given("job.prompt")) job.prompt = default_prompt;
  if (!scenario.given("job.output")) job.output = default_output;
  if (job.prompt == 0 && job.output == 0) {
    throw bad_input(entries.at("job.output")->where, "with prompt and output both 0 there is nothing to do",
                    "Give job.prompt or job.output at least one token.");
  }
}

/// Training has keys of its own, and no use for some of the others.
void warn_of_idle_keys(Scenario& scenario, const Entries& entries) {
  constexpr auto training =
      name_list("job.micro_batch", "job.optimizer", "job.learning_rate", "job.kernels", "job.dataset_size",
                "job.dataset_tier", "job.trainable", "plan.gradients", "plan.optimizer",
                "plan.optimizer_compute", "plan.recompute");
  constexpr auto others =
      name_list("plan.kv", "plan.slice", "plan.spilled_compute", "plan.attention_compute", "plan.replicas");
  const auto warn = [&](std::string_view key) {
    const ScenarioKey& known = scenario_keys()[find_key(key).value()];
    if (!scenario.given(key) || (known.is_default != nullptr && known.is_default(scenario))) return;
    scenario.warnings.push_back(fmt::format("{}: a {} job does not use {}.", entries.at(key)->where,
                                            name_of(scenario.job.kind), key));
  };
  if (scenario.job.kind == JobKind::train) {
    std::ranges::for_each(others, warn);
  } else {
    std::ranges::for_each(training, warn);
  }
}

void check_gpu_is_there(const Scenario& scenario, const Entries& entries) {
  const MachineSpec& machine = scenario.machine;
  if (machine.says_no_gpu() && machine.device == DeviceKind::cuda) {
    throw bad_input(entries.at("machine.device")->where,
                    "the cuda device needs a GPU, and machine.gpu is none",
                    "Name a GPU, or use the cpu device.");
  }
  if (machine.uses_gpu()) return;
  const Plan& plan = scenario.plan;
  for (const auto& [key, shares] : {std::pair{"plan.weights", plan.weights},
                                    {"plan.experts", plan.experts},
                                    {"plan.kv", plan.kv},
                                    {"plan.gradients", plan.gradients},
                                    {"plan.optimizer", plan.optimizer},
                                    {"plan.activations", plan.activations}}) {
    if (!shares || (*shares)[static_cast<std::size_t>(Tier::gpu)] == 0) continue;
    throw bad_input(entries.at(key)->where,
                    machine.says_no_gpu() ? "there is a gpu share, but machine.gpu is none"
                                          : "there is a gpu share, but the device is cpu",
                    "Share it between ram and disk, or name a GPU.");
  }
}

void check_gpu_lists(const MachineSpec& machine, const Entries& entries) {
  for (const auto& [key, others] :
       {std::pair{"machine.gpu", &machine.more_gpus}, {"machine.pcie", &machine.more_pcie}}) {
    if (others->empty() || std::ssize(*others) + 1 == machine.gpus()) continue;
    throw bad_input(entries.at(key)->where,
                    fmt::format("the list has {} entries, but the machine has {} GPU{}", others->size() + 1,
                                machine.gpus(), machine.gpus() == 1 ? "" : "s"),
                    "Give one entry for each GPU, and the same number in machine.gpu_count.");
  }
  if (machine.says_no_gpu() && machine.gpus() > 1) {
    throw bad_input(entries.at("machine.gpu")->where, "'none' cannot be one of several GPUs",
                    "Name each card.");
  }
}

/// A job is run either by an engine or to a plan.
void check_runner(const Scenario& scenario, const Entries& entries) {
  const bool has_engine = scenario.engine.name.has_value();
  for (const ScenarioKey& key : scenario_keys()) {
    const std::optional<Entry>& entry = entries.all()[&key - scenario_keys().data()];
    if (entry && !has_engine && key.name.starts_with("engine.")) {
      throw bad_input(entry->where, "no engine is named", "Give --engine NAME, or name under [engine].");
    }
    const bool for_plans =
        key.name.starts_with("plan.") || key.name == "machine.device" || key.name == "machine.budget";
    if (entry && has_engine && for_plans) {
      throw bad_input(entry->where,
                      fmt::format("an engine places the data itself, so it cannot follow {}", key.name),
                      "Say it with the engine's own flags, or leave the engine out.");
    }
  }
}

}  // namespace

Entries read_entries(const std::string& file) {
  Entries entries;
  if (file.empty()) return entries;
  const std::string text = read_text_file(file, largest_file);
  const Value document = looks_like_json(text) ? parse_json(text, file) : parse_toml(text, file);
  entries.add_document(Field(document, file), folder_of(file));
  return entries;
}

Scenario read_scenario(Entries entries, std::span<const KeyValue> settings, ModelIs model,
                       const std::string& where) {
  for (const KeyValue& setting : settings) {
    if (setting.yields_to.empty()) entries.add_setting(setting);
  }
  Scenario scenario;
  const std::optional<Entry> profile = entries.at("machine.profile");
  const std::string profile_path = profile ? add_profile(*profile, entries, scenario.machine) : "";
  scenario.detected = add_detected(settings, entries);
  for (std::size_t index = 0; index < entries.all().size(); ++index) {
    const std::optional<Entry>& entry = entries.all()[index];
    if (!entry) continue;
    const ScenarioKey& key = scenario_keys()[index];
    const std::string text(trim(entry->value.text()));
    const bool names_file = key.name == "engine.config" && !text.empty() && !text.starts_with('{');
    key.read(Field(names_file ? Value(resolve_path(text, entry->folder)) : entry->value, entry->where),
             scenario);
    scenario.given_keys.set(index);
  }
  if (const std::optional<Entry>& name = entries.at("model.name")) {
    scenario.model.name.text = resolve_model(scenario.model.name.text, name->folder);
  } else if (model == ModelIs::required && !scenario.engine.name) {
    throw bad_input(where, "no model is named",
                    "Give --model NAME_OR_PATH, or name under [model] in a scenario file. "
                    "`spillcast list models` shows the names.");
  }
  if (profile) scenario.machine.profile->text = profile_path;
  complete_job(scenario, entries);
  warn_of_idle_keys(scenario, entries);
  check_gpu_is_there(scenario, entries);
  check_gpu_lists(scenario.machine, entries);
  check_runner(scenario, entries);
  if (scenario.plan.slice) scenario.plan.slice = std::min(*scenario.plan.slice, scenario.job.batch);
  return scenario;
}

Scenario read_scenario(const Field& document, const std::string& folder, std::span<const KeyValue> settings,
                       ModelIs model) {
  Entries entries;
  entries.add_document(document, folder);
  return read_scenario(std::move(entries), settings, model, document.where());
}

Scenario read_scenario(const std::string& file, std::span<const KeyValue> settings, ModelIs model) {
  return read_scenario(read_entries(file), settings, model, file);
}

}  // namespace spillcast
