#include "sim/policies/engines/llama_cpp/command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "sim/planner/engine_space.hpp"
#include "sim/policies/engines/llama_cpp/fit.hpp"
#include "sim/policies/engines/llama_cpp/flag_table.hpp"

namespace spillcast::llama_cpp {
namespace {

std::string cache_type_name(const DataType& type) {
  return type == types::fp16 ? "f16" : type == types::fp32 ? "f32" : std::string(type.name);
}

/// A file's name in which `prepare_model` finds the same type again.
std::string usual_file_name(const Model& model) {
  std::string type = model.weights == "fp16" ? "f16" : model.weights == "fp32" ? "f32" : model.weights;
  std::ranges::transform(type, type.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return fmt::format("{}-{}.gguf", model.name.substr(model.name.rfind('/') + 1), type);
}

std::string model_flag(const EngineRequest& request, Scenario& scenario, std::vector<std::string>& notes) {
  std::string file = scenario.model.name.text;
  if (!lower_case(file).ends_with(".gguf")) {
    file = usual_file_name(*request.model);
    notes.push_back(fmt::format("Put the path of your GGUF file in place of {}.", in_quotes(file)));
    if (!scenario.model.weights) scenario.model.weights = {request.model->weights, "model.weights"};
  }
  return "-m " + shell_quoted(file);
}

/// Flags that name no program may be a mixture of llama-bench's and the server's.
void respell_for_server(Command& command, std::vector<std::string>& added) {
  const Flags& flags = command.flags();
  command.drop("-pg -d -fa -no-fa -mmp --no-mmap -kvo -nkvo");
  if (flags.prompt) command.drop("-p -n");
  if (flags.flash_attention) added.push_back(command.flash_attention(*flags.flash_attention));
  if (!flags.mmap) added.push_back(command.no_mmap());
  if (!flags.cache_offload) added.emplace_back("-nkvo");
}

void state_test(Command& command, const Session& session, const Job& job, std::vector<std::string>& added) {
  // llama-bench's own test, whatever a scenario's default job is.
  constexpr std::int64_t bench_prompt = 512;
  constexpr std::int64_t bench_output = 128;
  const Flags& flags = command.flags();
  const bool one_test = job.prompt > 0 && job.output > 0 && !session.separate_tests;
  const bool stated = flags.prompt.value_or(bench_prompt) == job.prompt && flags.one_test == one_test &&
                      flags.output.value_or(bench_output) == job.output &&
                      flags.depth.value_or(0) == job.depth;
  if (stated || job.kind != JobKind::generate) return;
  command.drop("-p -n -pg -d");
  added.push_back(one_test ? fmt::format("-p 0 -n 0 -pg {},{}", job.prompt, job.output)
                           : fmt::format("-p {} -n {}", job.prompt, job.output));
  if (job.depth > 0) added.push_back(fmt::format("-d {}", job.depth));
}

/// Left to --fit, the context would shrink as weights took its place.
void state_context(Command& command, Session& session, std::vector<std::string>& added, Scenario& scenario,
                   std::vector<std::string>& notes) {
  const Flags& flags = command.flags();
  if (session.slots > flags.parallel.value_or(1) && (flags.server || flags.program == Program::unnamed)) {
    command.drop("-np");
    added.push_back(fmt::format("-np {}", session.slots));
  }
  if (ceil_div(flags.context.value_or(0), session.slots) >= session.needed_context) return;
  place_model(session);
  command.drop("-c");
  added.push_back(fmt::format("-c {}", checked_product(session.context, session.slots)));
  planner::note_context("-c", session.context, session.needed_context, scenario, notes);
}

}  // namespace

Command::Command(const EngineSpec& engine, const Build& build)
    : build_(build),
      line_(command_line_of(engine)),
      flags_(parse_flags(line_, build)),
      dropped_(line_.words.size()) {}

void Command::drop(std::string_view names) {
  for (const std::string_view name : split(names, ' ')) {
    const FlagRule* rule = find_flag(name);
    for (const FlagUse& use : flags_.uses) {
      if (use.rule != rule) continue;
      std::fill(dropped_.begin() + use.first_word, dropped_.begin() + use.end_word, true);
      std::erase_if(line_.environment, [&](const auto& variable) { return variable.first == use.variable; });
    }
  }
}

std::string Command::text() const {
  CommandLine kept{line_.environment};
  for (std::size_t index = 0; index < dropped_.size(); ++index) {
    if (!dropped_[index]) kept.words.push_back(line_.words[index]);
  }
  return to_text(kept);
}

std::string Command::flash_attention(bool enabled) const {
  if (is_bench()) return enabled ? "-fa 1" : "-fa 0";
  if (!build_.has(feature::flash_attention_by_default)) return enabled ? "-fa" : "";
  if (build_.is_ik()) return enabled ? "" : "-no-fa";
  return enabled ? "-fa on" : "-fa off";
}

std::string Command::tensor_split(const std::vector<std::int64_t>& layers) const {
  std::vector<std::string> counts(layers.size());
  std::ranges::transform(layers, counts.begin(), [](std::int64_t count) { return std::to_string(count); });
  return "-ts " + join(counts, is_bench() ? "/" : ",");
}

void complete_command(const EngineRequest& request, ggml::Fork fork, Scenario& scenario,
                      std::vector<std::string>& notes) {
  Session session = open_session(request, fork);
  Command command(scenario.engine, session.build());
  const Flags& flags = command.flags();
  std::vector<std::string> added;
  if (flags.program == Program::unnamed) respell_for_server(command, added);
  if (command.is_bench()) {
    state_test(command, session, scenario.job, added);
  } else {
    state_context(command, session, added, scenario, notes);
  }
  if (!flags.key_type && session.key_type != types::fp16) {
    added.push_back("-ctk " + cache_type_name(session.key_type));
    if (!flags.value_type) added.push_back("-ctv " + cache_type_name(session.value_type));
  }
  if (!flags.model && !flags.repository && !flags.remote_file)
    added.insert(added.begin(), model_flag(request, scenario, notes));

  CommandLine line = command_line_of({.args = TypedName{command.text() + " " + join(added, " ")}});
  if (flags.program == Program::unnamed)
    line.words.insert(line.words.begin(), session.has(feature::llama_prefix) ? "llama-server" : "./server");
  scenario.engine.args = TypedName{to_text(line), command_line_of(scenario.engine).where};
}

}  // namespace spillcast::llama_cpp
