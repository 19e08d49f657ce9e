#include "sim/policies/engines/llama_cpp/prepare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "sim/model/model_source.hpp"
#include "sim/model/weights/weight_format.hpp"

namespace spillcast::llama_cpp {
namespace {

/// No shell has seen the flags.
std::string with_home(const std::string& path) {
  const char* home = std::getenv("HOME");
  return path.starts_with("~/") && home != nullptr ? home + path.substr(1) : path;
}

/// "q4_k_m" for "Qwen3-32B-Q4_K_M-00001-of-00002.gguf" or "unsloth/Qwen3-32B-GGUF:Q4_K_M". Empty if unknown.
std::string type_in(std::string_view path) {
  std::string name = lower_case(path.substr(path.find_last_of("/\\") + 1));
  std::ranges::replace_if(
      name, [](char letter) { return letter == '.' || letter == ':'; }, '-');
  std::string type;
  for (const std::string_view piece : split(name, '-')) {
    if (find_weight_format(piece, types::fp16, true)) type = piece;
  }
  return type;
}

void take_type(Scenario& scenario, const TypedName& file) {
  const std::string& name = scenario.model.name.text;
  // A GGUF file has its own types.
  if (scenario.model.weights || name.empty() || name == file.text || lower_case(name).ends_with(".gguf") ||
      open_model(scenario.model.name).gguf) {
    return;
  }
  const bool untagged = file.where == "-hf" && file.text.find(':') == std::string::npos;
  const std::string type = untagged ? "q4_k_m" : type_in(file.text);
  const std::string source = file.where + " " + in_quotes(file.text.substr(file.text.rfind('/') + 1));
  if (type.empty()) {
    if (!scenario.model.weights_size)
      scenario.warnings.push_back(
          source + " names no known type of weights. Give --weights, or the file itself as --model.");
    return;
  }
  scenario.model.weights = {type, file.where};
  scenario.mark_given("model.weights");
  scenario.warnings.push_back(fmt::format("The weights are taken to be {}, {} {}. --weights overrides that.",
                                          type, untagged ? "the default for" : "from", source));
}

/// Cuts the counts that flags have raised above those of `before`, until the job is within -c.
void keep_within_context(Scenario& scenario, const Flags& flags, const Job& before) {
  if (flags.context.value_or(0) == 0) return;
  Job& job = scenario.job;
  const std::int64_t room = ceil_div(*flags.context, flags.slots_for(job.batch));
  const auto cut = [&](const char* flag, std::int64_t& count, std::int64_t least) {
    const std::int64_t excess = std::min(job.depth + job.prompt + job.output - room, count - least);
    if (excess <= 0) return;
    scenario.warnings.push_back(fmt::format("{} {} is cut to {}, since -c gives each sequence {} tokens.",
                                            flag, count, count - excess, room));
    count -= excess;
  };
  cut("-n", job.output, before.output);
  cut("-p", job.prompt, before.prompt);
  cut("-d", job.depth, before.depth);
}

}  // namespace

void prepare_model(Scenario& scenario, const Flags& flags) {
  if (flags.model && scenario.model.name.text.empty()) scenario.model.name = {with_home(*flags.model), "-m"};
  const auto file_name = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };
  const std::string& name = scenario.model.name.text;
  if (flags.model && lower_case(name).ends_with(".gguf") && file_name(name) != file_name(*flags.model)) {
    scenario.warnings.push_back(fmt::format("-m names {}, but the answer is for model.name, {}.",
                                            in_quotes(file_name(*flags.model)), in_quotes(file_name(name))));
  }
  if (flags.remote_file) return take_type(scenario, {*flags.remote_file, "the file"});
  if (flags.repository) return take_type(scenario, {*flags.repository, "-hf"});
  if (flags.model) take_type(scenario, {with_home(*flags.model), "-m"});
}

void prepare_job(Scenario& scenario, const Flags& flags, const std::string& where) {
  Job& job = scenario.job;
  if (job.kind != JobKind::generate) return;
  const Job before = job;
  const auto take = [&](const char* key, std::int64_t& count, std::optional<std::int64_t> typed) {
    if (!typed || scenario.given(key)) return;
    count = *typed;
    scenario.mark_given(key);
  };
  take("job.prompt", job.prompt, flags.prompt);
  // The server's -n only limits its answers.
  if (!flags.server || flags.output < job.output) take("job.output", job.output, flags.output);
  take("job.depth", job.depth, flags.depth);
  if (flags.program != Program::bench) keep_within_context(scenario, flags, before);
  if (job.prompt + job.output > 0) return;
  throw bad_input(where, "with no prompt and no output there is nothing to do",
                  "Give -p or -n at least one token.");
}

}  // namespace spillcast::llama_cpp
