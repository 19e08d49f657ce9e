#include <fmt/format.h>

#include <algorithm>

#include "sim/policies/engines/llama_cpp/fit.hpp"
#include "sim/policies/engines/llama_cpp/passes.hpp"
#include "sim/policies/engines/llama_cpp/prepare.hpp"
#include "sim/policies/engines/llama_cpp/space.hpp"

namespace spillcast::llama_cpp {
namespace {

using ggml::Fork;

template <Fork fork>
void prepare(Scenario& scenario) {
  const CommandLine line = command_line_of(scenario.engine);
  const Flags flags = parse_flags(line, build_of(scenario.engine, fork));
  prepare_model(scenario, flags);
  if (flags.key_type) scenario.model.kv = {std::string(flags.key_type->name), "-ctk"};
  if (!scenario.machine.runtime) scenario.machine.runtime = Runtime::own;
  prepare_job(scenario, flags, line.where);
}

template <Fork fork>
EngineRun run(const EngineRequest& request) {
  Session session = open_session(request, fork);
  const Devices devices = place_model(session);
  repack(session, devices);
  Schedule schedule = write_schedule(session, devices, request.scenario.job);
  const std::int64_t longest = longest_context(session, devices, request.context_limit());
  return {std::move(schedule), std::move(session.refusal), std::move(session.flags.warnings),
          std::move(session.assumptions), longest};
}

/// The fewest blocks whose experts must go to RAM, or 0 if that cannot help.
std::int64_t cpu_expert_layers(Session session) {
  if (!session.has(feature::cpu_moe)) return 0;
  session.flags.overrides.emplace_back();
  for (std::int64_t count = 1; count <= session.graph.blocks; ++count) {
    session.flags.overrides.back().expert_layers = count;
    if (fits_gpus(session, place_model(session))) return count;
  }
  return 0;
}

std::int64_t most_gpu_layers(Session session) {
  std::int64_t count = std::min<std::int64_t>(gpu_layers(session), session.graph.blocks + 1);
  while (count > 0) {
    session.flags.gpu_layers = --count;
    if (fits_gpus(session, place_model(session))) break;
  }
  return count;
}

template <Fork fork>
std::vector<std::vector<Change>> changes(const EngineRequest& request) {
  const Session session = open_session(request, fork);
  const CommandLine line = command_line_of(request.scenario.engine);
  // A later flag overrides an earlier one.
  const auto adding = [&](const std::string& flags, std::string_view effect) {
    return Change{fmt::format("Add {}, which {}", flags, effect),
                  {{"engine.args", to_text(line) + " " + flags}}};
  };
  const std::string flash = session.has(feature::flash_attention_by_default) ? "-fa on" : "-fa";
  std::vector<std::vector<Change>> series(5);
  if (const std::int64_t count = cpu_expert_layers(session); count > 0)
    series[0].push_back(adding(fmt::format("--n-cpu-moe {}", count), "keeps those blocks' experts in RAM"));
  if (!session.kernels.flash_attention) series[1].push_back(adding(flash, "needs no score matrix"));
  series[1].push_back(adding(flash + " -ctk q8_0 -ctv q8_0", "halves the cache"));
  for (std::int64_t context = session.context / 2; context >= session.needed_context; context /= 2)
    series[2].push_back(adding(fmt::format("-c {}", context * session.slots), "shrinks the cache"));
  for (std::int64_t tokens = session.micro_batch() / 2; tokens >= 128; tokens /= 2)
    series[2].push_back(adding(fmt::format("-ub {}", tokens), "shrinks the compute buffer"));
  if (!session.gpus.empty())
    series[3].push_back(
        adding(fmt::format("-ngl {}", most_gpu_layers(session)), "leaves the other layers to the CPU"));
  if (!session.flags.mmap) series[4].push_back(adding("--mmap", "lets weights return to the disk"));
  return series;
}

template <Fork fork>
Engine engine_of(std::string_view name) {
  return {.name = name,
          .prepare = prepare<fork>,
          .run = run<fork>,
          .changes = changes<fork>,
          .planning = planning(fork),
          .reads_gguf = true,
          .benchmark_output = "LLAMA_BENCH_OUTPUT",
          .flags_to_vary = "-ngl 0..80:8"};
}

}  // namespace

Engine llama_cpp() {
  return engine_of<Fork::mainline>("llama.cpp");
}

Engine ik_llama_cpp() {
  return engine_of<Fork::ik>("ik_llama.cpp");
}

}  // namespace spillcast::llama_cpp
