#include <fmt/format.h>

#include <algorithm>

#include "executor/run/execute.hpp"
#include "sim/model/network/network.hpp"
#include "sim/schedule/ranks.hpp"
#include "sim/schedule/verify.hpp"

namespace spillcast {
namespace {

bool is_foreign(const Stream& stream) {
  return stream.kind == StreamKind::peer || stream.kind == StreamKind::host ||
         stream.kind == StreamKind::network || stream.device != 0;
}

void check_runnable_network(const Graph& graph, const std::string& where) {
  const auto refusal = [&](const std::string& what) {
    return bad_input(
        where, "this network can be predicted but not run: " + printable(what),
        "`run` takes fp32 networks of convolutions, pools, dense layers, batch norm, ReLU, add and concat.");
  };
  if (!graph.not_executable.empty()) throw refusal("it has " + graph.not_executable);
  for (const Tensor& tensor : graph.tensors) {
    if (tensor.type != types::fp32 && tensor.type != types::int32)
      throw refusal(fmt::format("{} is {}", in_quotes(tensor.name), tensor.type.name));
  }
  for (const Operation& operation : graph.operations) {
    if (!graph.trains() || operation.duty != Duty::forward) continue;
    const bool smooth =
        operation.kind == OperationKind::activate && operation.attributes.activation != Activation::relu;
    if (smooth || operation.kind == OperationKind::layer_norm) {
      throw refusal(fmt::format("{} is a {}, which has no backward kernel", in_quotes(operation.name),
                                smooth ? name_of(operation.attributes.activation) : name_of(operation.kind)));
    }
  }
}

}  // namespace

Error cannot_train_transformer(const std::string& where) {
  return bad_input(where, "training a transformer can be predicted but not run",
                   "Use `spillcast predict`. `run` trains CNNs.");
}

void check_runnable_model(const Graph& graph, const std::string& where) {
  if (takes_samples(graph)) return check_runnable_network(graph, where);
  if (graph.trains()) throw cannot_train_transformer(where);
  if (!graph.not_executable.empty()) {
    throw bad_input(where, "this model can be predicted but not run: " + printable(graph.not_executable),
                    "`run` takes GPT-2, OPT, Llama, Mistral, Mixtral and Qwen 2 and 3, as fp32, fp16 or bf16 "
                    "safetensors.");
  }
}

void check_executable(const Schedule& schedule, const std::string& where) {
  const Graph& graph = *schedule.graph;
  check_runnable_model(graph, where);
  if (const std::optional<std::string> flaw = verify(schedule)) {
    throw bad_input(where, "the schedule fails verification: " + printable(*flaw),
                    "Write it again with `spillcast predict --schedule FILE`.");
  }
  if (stages_in(schedule) > 1 || schedule.execution.ranks > 1 || schedule.execution.nodes > 1 ||
      schedule.execution.replicas > 1) {
    throw bad_input(where,
                    "this schedule is for several GPUs or machines, which can be predicted but not run",
                    "Write it again for one.");
  }
  if (schedule.execution != Execution{} || std::ranges::any_of(schedule.streams, is_foreign)) {
    throw bad_input(where, "this is another engine's schedule, which can be predicted but not run",
                    "Leave out the engine, and say where the data lives with the plan keys.");
  }
  for (const Phase& phase : schedule.phases) {
    const bool fed_back = &phase != &schedule.phases.front() || phase.iterations > 1;
    if (fed_back && !graph.trains() && phase.tokens != 1) {
      throw bad_input(where, "the schedule reads its prompt in several passes",
                      "Run a plan, not an engine's schedule.");
    }
  }
  const Phase& last = schedule.phases.back();
  for (const Operation& operation : graph.operations) {
    if (operation.kind != OperationKind::add_positions) continue;
    const std::int64_t positions =
        graph.tensors[operation.weight].rows - operation.attributes.position_offset;
    if (last.past(last.iterations) <= positions) continue;
    throw bad_input(where,
                    fmt::format("the job needs {} positions, past the model's context of {}",
                                last.past(last.iterations), positions),
                    "Shorten the prompt or the output.");
  }
}

void check_prompts(const Schedule& schedule, const std::vector<Tokens>& prompts, const std::string& where) {
  const Graph& graph = *schedule.graph;
  if (graph.input == no_tensor) return;
  const std::int64_t length = schedule.phases.front().tokens;
  const std::int64_t vocabulary = graph.tensors[graph.logits].columns;
  if (std::ssize(prompts) != schedule.batch.sequences) {
    throw bad_input(
        where,
        fmt::format("there are {} prompts for a batch of {}", prompts.size(), schedule.batch.sequences),
        "Give one prompt, which every sequence then reads, or one for each.");
  }
  for (const Tokens& prompt : prompts) {
    if (std::ssize(prompt) != length) {
      throw bad_input(where,
                      fmt::format("a prompt has {} tokens, where the job reads {}", prompt.size(), length),
                      "Give prompts of one length, and leave out --prompt.");
    }
    for (const std::int32_t id : prompt) {
      if (id >= 0 && id < vocabulary) continue;
      throw bad_input(where, fmt::format("the token id {} is out of range", id),
                      fmt::format("This model's ids run from 0 to {}.", vocabulary - 1));
    }
  }
}

}  // namespace spillcast
