#include "sim/policies/engines/llama_cpp/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "sim/machine/ggml/work.hpp"
#include "sim/policies/engines/llama_cpp/engine_graph.hpp"

namespace spillcast::llama_cpp {
namespace {

/// Keeps those of `numbers` that exist, as entries of `gpus`.
std::vector<int> chosen_from(const std::vector<int>& gpus, const std::vector<int>& numbers) {
  std::vector<int> chosen;
  for (const int number : numbers) {
    if (number < std::ssize(gpus)) chosen.push_back(gpus[number]);
  }
  return chosen;
}

/// CUDA_VISIBLE_DEVICES counts in the user's computer, of which the scenario may name only the GPUs in use.
void hide_gpus(Session& session, const std::vector<int>& numbers) {
  std::vector<int> chosen = chosen_from(session.visible, numbers);
  if (chosen.size() < numbers.size()) {
    if (numbers.size() == session.visible.size()) {
      session.assumptions.emplace_back(
          "CUDA_VISIBLE_DEVICES is taken to list this machine's GPUs, in order.");
      return;
    }
    session.warn(
        fmt::format("CUDA_VISIBLE_DEVICES names GPU {}, which this machine does not have, so {} of the {} "
                    "listed are used. Check machine.gpu and machine.gpu_count.",
                    std::ranges::max(numbers), chosen.size(), numbers.size()));
  }
  session.visible = std::move(chosen);
}

void choose_sockets(Session& session) {
  Flags& flags = session.flags;
  const Cpu& cpu = session.machine.cpu;
  session.kernels.numa = flags.numa && !flags.one_node;
  if (!flags.one_node || cpu.sockets == 1) return;
  const std::int64_t cores = std::max<std::int64_t>(1, cpu.cores / cpu.sockets);
  flags.threads = std::min(flags.threads.value_or(cores), cores);
  if (flags.batch_threads) flags.batch_threads = std::min(*flags.batch_threads, cores);
  session.warn(
      "Binding to a NUMA node is modelled as one socket's cores and RAM channels. With few threads it may be "
      "faster than predicted, and whether the model fits in that node's RAM is not checked.");
}

/// A job that the scenario gives in place of llama-bench's flags stays one job.
bool has_separate_tests(const Flags& flags, const Scenario& scenario) {
  const Job& job = scenario.job;
  return flags.program == Program::bench && !flags.one_test && job.prompt > 0 && job.output > 0 &&
         (flags.prompt == job.prompt || !scenario.given("job.prompt")) &&
         (flags.output == job.output || !scenario.given("job.output"));
}

void choose_gpus(Session& session) {
  const Flags& flags = session.flags;
  session.visible.resize(session.machine.gpus.size());
  std::iota(session.visible.begin(), session.visible.end(), 0);
  if (flags.visible_devices) hide_gpus(session, *flags.visible_devices);
  session.gpus = flags.devices ? chosen_from(session.visible, *flags.devices) : session.visible;
  if (flags.devices && session.gpus.size() < flags.devices->size())
    session.refuse("--device names a GPU that this machine does not have");
  if (session.gpus.empty()) return;
  if (flags.split_mode == SplitMode::none) {
    if (flags.main_gpu >= std::ssize(session.gpus))
      return session.refuse(
          fmt::format("-mg {} names a GPU that this machine does not have", flags.main_gpu));
    session.gpus = {session.gpus[flags.main_gpu]};
  } else if (flags.split_mode != SplitMode::layer && session.gpus.size() > 1) {
    session.kernels.sharing_gpus = static_cast<std::int32_t>(session.gpus.size());
    session.kernels.shares_heads = flags.split_mode != SplitMode::row;
    session.warn(
        fmt::format("-sm {} is modelled as equal parts on equal GPUs, and no published run checks that.",
                    name_of(flags.split_mode)));
  }
}

/// What the program takes without -c, or 0 where it sizes the cache to the job.
std::int64_t default_context(const Session& session, std::int64_t trained) {
  if (session.flags.program != Program::other) return 0;
  if (session.has(feature::context_of_model)) return trained;
  return session.has(feature::context_of_4096) ? 4096 : session.build().month >= 202406 ? trained : 512;
}

void size_context(Session& session, const Job& job, std::int64_t trained) {
  const Flags& flags = session.flags;
  session.sequences = job.batch;
  session.slots = flags.slots_for(job.batch);
  session.needed_context =
      job.depth + job.sequence +
      (session.separate_tests ? std::max(job.prompt, job.output) : job.prompt + job.output);
  if (session.separate_tests)
    session.assumptions.emplace_back(
        "llama-bench tests -p and -n apart, so decoding does not follow the prompt (-pg joins them).");
  const std::int64_t asked =
      flags.context == 0 ? trained : flags.context.value_or(default_context(session, trained));
  session.context_is_default = flags.context.value_or(0) == 0 && asked > 0;
  session.context = std::max(session.needed_context, ceil_div(asked, session.slots));
  if (asked == 0 && flags.program == Program::unnamed)
    session.assumptions.emplace_back("The cache is sized to the job, as llama-bench does (-c).");
  if (session.context_is_default && session.context > session.needed_context)
    session.assumptions.push_back(
        fmt::format("The program asks for a context of {} tokens by default (-c).", asked));
  if (asked > 0 && session.needed_context > round_up(ceil_div(asked, session.slots), 256)) {
    session.warn(
        fmt::format("-c gives each sequence {} tokens, and the job needs {}. The cache is sized to the job.",
                    asked / session.slots, session.needed_context));
  }
}

void choose_attention(Session& session, const Model& model) {
  const Flags& flags = session.flags;
  const bool by_default = session.has(feature::flash_attention_by_default) &&
                          (flags.program != Program::bench || session.build().is_ik());
  const bool flash = session.kernels.flash_attention = flags.flash_attention.value_or(by_default);
  session.key_type = flags.key_type.value_or(model.kv_type);
  session.value_type = flags.value_type.value_or(flags.key_type ? types::fp16 : model.kv_type);
  const bool latent = std::ranges::any_of(model.graph.operations, [](const Operation& operation) {
    return operation.attributes.latent_columns > 0;
  });
  const std::int64_t usual = !session.has(feature::latent_cache_by_default) ? 0
                             : session.build().is_ik()                      ? 3
                                                                            : 1;
  session.latent_mode = latent ? flags.mla.value_or(usual) : 0;
  session.kernels.expands_latents = session.latent_mode >= 2;
  if (session.latent_mode > 0) return;
  if (!flash && !session.value_type.is_plain())
    session.refuse("a quantised V cache needs flash attention (-fa on)");
  if (flash && session.key_type != session.value_type && !session.gpus.empty() && !session.build().is_ik()) {
    session.warn(
        "-ctk and -ctv differ. That needs a build with GGML_CUDA_FA_ALL_QUANTS, which is assumed: "
        "any other runs attention on the CPU, many times slower.");
  }
}

bool is_ik_type(const DataType& type) {
  const auto ends = [&](std::string_view suffix) { return type.name.ends_with(suffix); };
  return ggml::is_interleaved(type) || type.name == "q6_0" || type.name == "q8_kv" ||
         (type.name.starts_with("iq") && (type.name.find("_k") != std::string_view::npos || ends("_bn")));
}

void check_types(Session& session, const Model& model) {
  for (const Tensor& tensor : model.graph.tensors) {
    const std::string_view name = tensor.type.name;
    if (tensor.is_weight() && !session.build().is_ik() && is_ik_type(tensor.type))
      return session.refuse(fmt::format("only ik_llama.cpp can read weights of type {}", name));
    if (tensor.is_weight() && (name.starts_with("int") || name == "nf4" || name == "fp8"))
      return session.warn(fmt::format("GGUF has no type {}. It is timed as a GGUF type of its size.", name));
  }
}

}  // namespace

std::int64_t Session::micro_batch() const {
  const bool two_sizes = has(feature::micro_batches);
  const std::int64_t batch = flags.batch.value_or(two_sizes ? 2048 : 512);
  return std::min({batch, two_sizes ? flags.micro_batch : batch, checked_product(context, slots)});
}

void Session::refuse(std::string reason) {
  if (refusal.empty()) refusal = std::move(reason);
}

Build build_of(const EngineSpec& engine, ggml::Fork fork) {
  return engine.date ? Build{fork, std::min(engine.date->year * 100 + engine.date->month, Build{}.month)}
                     : Build{fork};
}

Session open_session(const EngineRequest& request, ggml::Fork fork) {
  const Build build = build_of(request.scenario.engine, fork);
  Session session{parse_flags(command_line_of(request.scenario.engine), build), request.machine, {build}};
  const Flags& flags = session.flags;
  session.kernels.fused_experts = flags.fused_experts.value_or(build.has(feature::fused_experts_by_default));
  if (std::max(flags.threads, flags.batch_threads) > 2 * request.machine.cpu.cores)
    session.warn(
        "-t asks for more threads than the CPU can run at once. The stalls that follow are not modelled.");
  choose_sockets(session);
  session.kernels.batch_threads = static_cast<std::int32_t>(flags.batch_threads.value_or(0));
  choose_gpus(session);
  session.separate_tests = has_separate_tests(flags, request.scenario);
  size_context(session, request.scenario.job, request.model->context);
  choose_attention(session, *request.model);
  check_types(session, *request.model);
  session.graph = engine_graph(session, *request.model);
  for (const Operation& operation :
       (flags.marks_dropped_experts ? request.model->graph : session.graph).operations)
    session.routed_width = std::max<std::int64_t>(session.routed_width, operation.attributes.experts_used);
  return session;
}

}  // namespace spillcast::llama_cpp
