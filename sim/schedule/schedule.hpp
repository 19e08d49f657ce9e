#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/model/graph.hpp"
#include "sim/scenario/job.hpp"
#include "sim/schedule/backing.hpp"
#include "sim/schedule/execution.hpp"

namespace spillcast {

using MemoryId = std::int32_t;
using BufferId = std::int32_t;
using StreamId = std::int32_t;

/// Every range starts at a multiple of this, which suits vector loads and tensor cores.
inline constexpr Bytes range_alignment = 256;
/// Direct disk I/O moves whole blocks of this size.
inline constexpr Bytes disk_block = 4 * kib;
/// The most steps in one iteration of a phase.
inline constexpr std::int64_t max_steps = 2'000'000;
inline constexpr std::int64_t most_ranges_of_a_step = 32;

/// Unified memory is one memory of tier `ram`, which the GPU's stream reads too.
/// A schedule lists its GPUs in order, and then the RAM and the disk of each machine that it spans.
struct Memory {
  Tier tier = Tier::gpu;
  /// Empty is unlimited.
  std::optional<Bytes> capacity;
  /// Which of the schedule's GPUs, or in other tiers which of its machines.
  std::int32_t device = 0;
};

/// A memory, by name.
struct Place {
  Tier tier = Tier::gpu;
  std::int32_t device = 0;

  bool operator==(const Place&) const = default;
};

enum class BufferUse : std::uint8_t {
  home,      // where weights, caches and token ids stay for the whole job
  scratch,   // activations, each for as long as it is needed
  window,    // data in transit, which goes round as in a ring
  reserved,  // what an engine allocates beyond what the steps use
};

constexpr auto names_of(BufferUse /*tag*/) {
  return name_list("home", "scratch", "window", "reserved");
}

/// One allocation, held from the start of the job to its end.
struct Buffer {
  MemoryId memory = 0;
  Role role = Role::other;
  BufferUse use = BufferUse::home;
  /// Matters only in RAM.
  HostMemory backing = HostMemory::pinned;
  Bytes bytes = 0;
  /// Spare bytes after each range, so that a direct read may land its whole blocks there.
  Bytes margin = 0;
};

/// Some bytes of a buffer, and the data that they hold.
struct Range {
  BufferId buffer = 0;
  /// `no_tensor` is a kernel's workspace.
  TensorId tensor = no_tensor;
  /// Which slice of the batch; 0 for a weight that serves them all.
  std::int32_t slice = 0;
  /// It holds only the rows or experts that this pass chose, packed together.
  bool gathered = false;
  Bytes offset = 0;
  Bytes bytes = 0;
  /// Where it starts within the tensor; above 0 only for a tile.
  Bytes first = 0;

  bool operator==(const Range&) const = default;
};

/// `load` and `store` cross the link, to and from the GPU. `read` and `write` use the disk.
/// `peer` brings data from other GPUs, `network` into RAM from other ranks' RAM, and `host` is the issuing
/// thread's own work.
enum class StreamKind : std::uint8_t { gpu, cpu, load, store, read, write, peer, host, network };

constexpr auto names_of(StreamKind /*tag*/) {
  return name_list("gpu", "cpu", "load", "store", "read", "write", "peer", "host", "network");
}

constexpr bool computes(StreamKind kind) {
  return kind == StreamKind::gpu || kind == StreamKind::cpu;
}

/// Whether the GPU's driver runs the stream, and not a host thread.
constexpr bool on_gpu(StreamKind kind) {
  return kind == StreamKind::gpu || kind == StreamKind::load || kind == StreamKind::store ||
         kind == StreamKind::peer;
}

/// Its steps run one after another.
struct Stream {
  StreamKind kind = StreamKind::gpu;
  std::string name;
  /// The GPU that runs it, or for a stream of a host which of the schedule's machines.
  std::int32_t device = 0;
};

enum class StepKind : std::uint8_t {
  /// Reads the operation's inputs, weight, bias and cache, in that order, and writes its outputs and cache.
  /// The cache is not read in a phase with no past. Any further ranges only hold memory.
  compute,
  /// One range to another. Of a cache it brings in the past positions, or takes out the new ones.
  copy,
  /// Reads a weight and the indices that choose from it (none, for positions), and writes what they choose.
  gather,
  /// Asks the driver to move managed pages to the GPU. The range that it writes stands for their room there.
  migrate,
  /// The issuing thread waits, and then does its `task`. It has no ranges.
  host,
  /// Writes the data set's next micro-batch to RAM: its inputs, then its labels. It reads no range.
  feed,
  /// One range to another, from a GPU to a GPU or from a machine's RAM to another's, on the receiver's
  /// stream.
  send,
  // A collective reads one range and writes one in the same memory, or the same one. The larger of the two is
  // the whole tensor.
  /// Each rank has a part, and all get the whole.
  all_gather,
  /// Each rank has a term of a sum, and all get the sum.
  all_reduce,
  /// Each rank has a term of a sum, and gets its own part of the sum.
  reduce_scatter,
};

constexpr auto names_of(StepKind /*tag*/) {
  return name_list("compute", "copy", "gather", "migrate", "host", "feed", "send", "all_gather", "all_reduce",
                   "reduce_scatter");
}

constexpr bool is_collective(StepKind kind) {
  return kind >= StepKind::all_gather;
}

/// Who takes part in a collective: every rank, those of one machine, or one from each machine.
enum class Among : std::uint8_t { all, one_machine, machines };

constexpr auto names_of(Among /*tag*/) {
  return name_list("all", "one_machine", "machines");
}

/// An earlier step of the same phase, which must end first. Iterations before the first count as ended.
struct Wait {
  std::int32_t step = 0;
  std::int32_t iterations_back = 0;
};

/// Some rows of an operation's weight, which give as many columns of its output. No rows means all of them.
struct Tile {
  std::int32_t first_row = 0;
  std::int32_t rows = 0;
};

struct Step {
  StepKind kind = StepKind::compute;
  std::uint8_t read_count = 0;
  std::uint8_t write_count = 0;
  HostTask task = HostTask::synchronize;
  StreamId stream = 0;
  /// The operation that it computes or serves, as an index into the graph.
  std::int32_t operation = 0;
  std::int32_t slice = 0;
  Tile tile;
  /// Its reads and then its writes lie in `Phase::ranges` from here.
  std::uint32_t first_range = 0;
  Among among = Among::all;
  std::vector<Wait> waits;
};

/// A folded loop of passes through the model. Iteration i reads `tokens` new tokens of each sequence.
struct Loop {
  /// "prefill", "decode" or "forward"; or "train", for micro-batches, and then "update".
  std::string name;
  std::int64_t iterations = 1;
  std::int64_t tokens = 1;
  std::int64_t first_position = 0;

  std::int64_t past(std::int64_t iteration) const { return first_position + iteration * tokens; }
  bool has_past() const { return past(iterations - 1) > 0; }
};

/// Neighbours may share a name, as the last and shorter micro-batch of a prompt does with the others.
/// A phase starts when the one before has ended. Its steps are in the order that the host issues them.
struct Phase : Loop {
  std::vector<Step> steps;
  std::vector<Range> ranges;
  Launch launch = Launch::plain;

  std::span<const Range> reads(const Step& step) const {
    return {ranges.data() + step.first_range, step.read_count};
  }
  std::span<const Range> writes(const Step& step) const {
    return {ranges.data() + step.first_range + step.read_count, step.write_count};
  }
  void add(Step step, std::span<const Range> reads, std::span<const Range> writes);
};

/// A batch, cut into slices that pass through each layer in turn.
struct Batch {
  std::int64_t sequences = 1;
  std::int64_t slice_size = 1;

  std::int32_t slices() const { return static_cast<std::int32_t>(ceil_div(sequences, slice_size)); }
  std::int64_t sequences_in(std::int32_t slice) const {
    return std::min(slice_size, sequences - slice * slice_size);
  }
};

/// What the schedule of one optimizer step needs beside its graph.
struct Training {
  Optimizer optimizer = Optimizer::adam;
  double learning_rate = 0;
  /// Where `feed` steps read from.
  Tier dataset_tier = Tier::ram;
  JobKernels kernels = JobKernels::fused;
};

/// An activation that each rank of a tensor split computes only in part, and the collective that completes
/// it.
struct Partial {
  TensorId tensor = no_tensor;
  StepKind completed_by = StepKind::all_reduce;
};

/// What to do, where and in which order, but not when. The simulator and the executor read the same one.
struct Schedule {
  std::shared_ptr<const Graph> graph;
  Batch batch;
  bool plain_attention = false;
  std::vector<Memory> memories;
  std::vector<Buffer> buffers;
  std::vector<Stream> streams;
  /// What the home buffers hold before the first phase.
  std::vector<Range> homes;
  std::vector<Phase> phases;
  Execution execution;
  std::optional<Training> training;
  std::vector<Partial> partials;

  Place place_of(const Range& range) const {
    const Memory& memory = memories[buffers[range.buffer].memory];
    return {memory.tier, memory.device};
  }
  Tier tier_of(const Range& range) const { return memories[buffers[range.buffer].memory].tier; }
  const Operation& operation_of(const Step& step) const { return graph->operations[step.operation]; }
};

/// With the phase, iteration, layer and slice, this is the step's id: "ffn_up", "load blk.3.ffn_up.weight".
/// A computation has the same one under every placement.
std::string step_name(const Schedule& schedule, const Phase& phase, const Step& step);

}  // namespace spillcast
