#include "sim/policies/engines/llama_cpp/passes.hpp"

#include <algorithm>

#include "sim/machine/ggml/work.hpp"
#include "sim/policies/engines/llama_cpp/homes.hpp"
#include "sim/policies/pass_writer.hpp"
#include "sim/schedule/footprint.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast::llama_cpp {
namespace {

/// ggml's scheduler cuts the graph into splits, at each change of processor and before each streamed weight,
/// and finishes one before it starts the next.
class Splits final : public PassHooks {
 public:
  Splits(const Session& session, const Devices& devices, const Loop& loop)
      : session_(session),
        devices_(devices),
        sides_(sides_of(session, devices, loop.tokens)),
        decoding_(loop.name == "decode"),
        pipelined_(!decoding_ && loop.iterations > 1 && is_pipelined(session, devices)) {}

  bool pipelined() const { return pipelined_; }

  Launch launch() const {
    const Graph& graph = session_.graph;
    if (!decoding_ || session_.sequences > 1 || session_.gpus.empty() || !session_.flags.cuda_graphs ||
        session_.kernels.sharing_gpus > 1 || !session_.has(feature::cuda_graphs)) {
      return Launch::ggml;
    }
    const int oldest = session_.has(feature::cuda_graphs_on_volta) ? 70 : 80;
    const bool routed = std::ranges::count(graph.operations, OperationKind::route, &Operation::kind) > 0;
    const auto splits_on = [&](int gpu) {
      std::int64_t count = 0;
      for (std::size_t index = 1; index < sides_.size(); ++index)
        count += sides_[index] == Side{false, gpu} && sides_[index - 1] != sides_[index] ? 1 : 0;
      return count;
    };
    const auto captures = [&](int gpu) {
      return session_.machine.gpus[gpu].gpu.compute_capability >= oldest &&
             (splits_on(gpu) <= 1 || session_.has(feature::cuda_graphs_for_splits));
    };
    const bool possible = !routed || session_.has(feature::cuda_graphs_for_experts);
    return possible && std::ranges::all_of(session_.gpus, captures) ? Launch::graph : Launch::ggml;
  }

  Side side(Task task) override { return sides_[task.operation]; }

  bool sends_whole(std::int32_t operation) override {
    return session_.graph.operations[operation].kind == OperationKind::expert_matmul &&
           !session_.flags.only_used_experts.value_or(session_.has(feature::copies_used_experts));
  }

  // Only the last micro-batch is sampled from, so the next need not wait for it.
  bool skips(Task task) override {
    return pipelined_ && session_.graph.operations[task.operation].kind == OperationKind::argmax;
  }

  void before(Pass& pass, Task task) override {
    if (task.operation == 0) {
      const bool reused = decoding_ && session_.has(feature::graph_reuse);
      return pass.host(reused ? HostTask::reuse_graph : HostTask::build_graph,
                       pipelined_ ? Await::nothing : Await::everything);
    }
    const Side side = sides_[task.operation];
    const TensorId weight = session_.graph.operations[task.operation].weight;
    const bool streamed = !side.cpu && weight != no_tensor && devices_.tensors[weight] == host;
    if (!pipelined_ && (streamed || side != sides_[task.operation - 1]))
      pass.host(HostTask::start_split, Await::everything);
  }

 private:
  const Session& session_;
  const Devices& devices_;
  std::vector<Side> sides_;
  bool decoding_;
  bool pipelined_;
};

Place place_of(int device) {
  return device == host ? Place{Tier::ram} : Place{Tier::gpu, device};
}

/// The engine's buffers are sized for the whole context and the worst graph, and the job uses a part.
void reserve_rest(const Session& session, const Devices& devices, const BuffersByDevice& buffers,
                  Layout& layout) {
  const Graph& graph = session.graph;
  for (const Operation& operation : graph.operations) {
    if (operation.cache == no_tensor) continue;
    layout.reserve(place_of(devices.tensors[operation.cache]), Role::kv,
                   cache_size(session, operation) - layout.home(operation.cache).bytes);
  }
  const bool one_memory = session.machine.unified();
  const Bytes logits = activation_bytes(graph.tensors[graph.logits], session.slots, 1);
  const Bytes in_ram = buffers[host].compute + logits + (one_memory ? buffers[0].compute : 0);
  layout.reserve(place_of(host), Role::activation, in_ram - layout.working_bytes(place_of(host)));
  for (int gpu = 0; gpu < std::ssize(session.machine.gpus) && !one_memory; ++gpu)
    layout.reserve(place_of(gpu), Role::activation,
                   buffers[gpu].compute - layout.working_bytes(place_of(gpu)));
}

/// Mainline repacks a matrix into a buffer of its own, and the original stays in the file's mapping. Nothing
/// reads those pages again, so the system drops them first: they count only where there is room for them all.
void keep_originals_mapped(const Session& session, Schedule& schedule) {
  // AMX builds have another buffer, of other types and sizes.
  if (session.build().is_ik() || !session.flags.mmap || session.machine.cpu.isa == Isa::amx) return;
  Bytes originals = 0;
  for (const Tensor& tensor : session.graph.tensors) {
    // The original of a tied output matrix is the embeddings, which are counted already.
    if (ggml::is_interleaved(tensor.type) && !tensor.name.ends_with(".copy")) originals += tensor.bytes;
  }
  if (originals == 0) return;
  const auto ram = static_cast<MemoryId>(std::ranges::find(schedule.memories, Tier::ram, &Memory::tier) -
                                         schedule.memories.begin());
  if (originals > session.machine.ram.usable() - footprints(schedule)[ram].total()) return;
  schedule.buffers.push_back({ram, Role::other, BufferUse::reserved, HostMemory::mmap, originals});
}

void drop_tied_copy(Graph& graph) {
  const auto copy = static_cast<TensorId>(graph.tensors.size() - 1);
  std::ranges::find(graph.operations, copy, &Operation::weight)->weight = graph.operations.front().weight;
  graph.tensors.pop_back();
}

}  // namespace

Schedule write_schedule(Session& session, const Devices& devices, const Job& job) {
  if (shares_tied_matrix(session.graph, devices)) drop_tied_copy(session.graph);
  const BuffersByDevice buffers = buffers_of(session, devices);
  const std::vector<Home> homes = homes_of(session, devices, buffers);
  Workload work = workload_of(job, {}, std::max<std::int64_t>(1, session.micro_batch() / job.batch));
  work.plain_attention = false;
  if (Loop& last = work.loops.back(); session.separate_tests && last.name == "decode") {
    last = {last.name, last.iterations, 1, job.depth};
    work.positions = std::max(job.depth + job.prompt, last.past(last.iterations));
  }

  Schedule schedule{std::make_shared<const Graph>(session.graph), work.batch};
  const Cpu& cpu = session.machine.cpu;
  schedule.execution = {
      .library = session.build().is_ik() ? KernelLibrary::ik_ggml : KernelLibrary::ggml,
      .one_issuer = true,
      .cpu_threads = static_cast<std::int32_t>(session.flags.threads.value_or(cpu.cores - cpu.small_cores)),
      .ggml = session.kernels};
  Placement placement =
      place_each(session.graph, work.batch, [&](TensorId id, std::int32_t /*slice*/) { return homes[id]; });
  placement.input = place_of(host);
  Layout layout(schedule, session.machine, work, placement, HostMemory::pinned,
                static_cast<std::int32_t>(session.machine.gpus.size()));
  for (const Loop& loop : work.loops) {
    Splits splits(session, devices, loop);
    write_pass(schedule, layout, placement, loop,
               {.first_tier = first_tier(session.machine),
                .on_demand = !splits.pipelined(),
                .hooks = &splits,
                .launch = splits.launch()});
  }
  reserve_rest(session, devices, buffers, layout);
  keep_originals_mapped(session, schedule);
  return schedule;
}

}  // namespace spillcast::llama_cpp
