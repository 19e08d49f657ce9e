#include "sim/schedule/step_flaw.hpp"

#include <algorithm>

#include "sim/model/training/training_graph.hpp"
#include "sim/schedule/ranks.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

bool overlap(const Range& a, const Range& b) {
  return a.buffer == b.buffer && a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes;
}

/// Each check returns what is wrong, or null.
class StepCheck {
 public:
  StepCheck(const Schedule& schedule, const Phase& phase, std::int32_t index)
      : schedule_(schedule),
        graph_(*schedule.graph),
        phase_(phase),
        index_(index),
        step_(phase.steps[index]) {}

  const char* flaw() const {
    if (!within(step_.stream, schedule_.streams.size()) ||
        !within(step_.operation, graph_.operations.size()) ||
        !within(step_.slice, schedule_.batch.slices())) {
      return "it names a stream, an operation or a slice that does not exist";
    }
    for (const Wait& wait : step_.waits) {
      if (!within(wait.step, phase_.steps.size()) || !within(wait.iterations_back, 2)) {
        return "it waits for a step that does not exist";
      }
      if (wait.iterations_back == 0 && wait.step >= index_)
        return "it waits for a step issued after it: a deadlock";
    }
    const auto bounded = [&](const Range& range) { return in_bounds(schedule_, range); };
    if (!std::ranges::all_of(reads(), bounded) || !std::ranges::all_of(writes(), bounded)) {
      return "a range is misaligned or lies outside its buffer";
    }
    if (!std::ranges::all_of(reads(), [](const Range& range) { return range.tensor != no_tensor; })) {
      return "it reads a range that holds no tensor";
    }
    if (step_.tile.rows > 0 && !tile_is_valid()) return "its tile is not part of its weight";
    if (computes(stream()) != (step_.kind == StepKind::compute)) return "it is on the wrong kind of stream";
    if (step_.kind == StepKind::host) {
      return stream() == StreamKind::host && reads().empty() && writes().empty()
                 ? nullptr
                 : "it is not the host's own work";
    }
    if (step_.kind == StepKind::feed) return feed_flaw();
    if (is_collective(step_.kind)) return collective_flaw();
    return step_.kind == StepKind::compute ? compute_flaw() : transfer_flaw();
  }

 private:
  std::span<const Range> reads() const { return phase_.reads(step_); }
  std::span<const Range> writes() const { return phase_.writes(step_); }
  const Operation& operation() const { return schedule_.operation_of(step_); }
  StreamKind stream() const { return schedule_.streams[step_.stream].kind; }
  std::int32_t host() const { return host_of(schedule_.execution, schedule_.streams[step_.stream]); }
  /// The memory that its stream's processor works from.
  Place own_place() const {
    return {on_gpu(stream()) ? schedule_.memories.front().tier : Tier::ram,
            schedule_.streams[step_.stream].device};
  }
  std::int64_t sequences() const { return schedule_.batch.sequences_in(step_.slice); }

  bool tile_is_valid() const {
    const OperationKind kind = operation().kind;
    return (kind == OperationKind::matmul || kind == OperationKind::custom) &&
           !operation().attributes.transposed &&
           std::int64_t{step_.tile.first_row} + step_.tile.rows <= graph_.tensors[operation().weight].rows;
  }

  bool is_activation(const Range& range, const Operand& operand) const {
    if (graph_.tensors[operand.tensor].is_weight()) return is_weight(range, operand.tensor, {});
    return range.tensor == operand.tensor && range.slice == step_.slice && range.first == 0 &&
           !range.gathered &&
           range.bytes >= activation_bytes(graph_.tensors[operand.tensor], sequences(), phase_.tokens);
  }

  bool is_weight(const Range& range, TensorId id, const Tile& tile) const {
    const Extent extent = tile_extent(graph_.tensors[id], tile);
    return range.tensor == id && !range.gathered && range.first == extent.offset &&
           range.bytes == extent.bytes;
  }

  bool is_gathered_weight(const Range& range) const {
    if (!chooses_from_weight(operation()) || range.tensor != operation().weight || !range.gathered)
      return false;
    const Choice choice =
        choice_of(graph_, operation(), graph_.tensors[range.tensor], sequences(), phase_.tokens);
    return range.slice == step_.slice && range.bytes == checked_product(choice.most, choice.slot_bytes);
  }

  bool is_cache(const Range& range, TensorId id) const {
    const Tensor& cache = graph_.tensors[id];
    return range.tensor == id && range.slice == step_.slice && range.first == 0 &&
           range.bytes % cache_row_bytes(cache, sequences()) == 0 &&
           range.bytes >= cache_bytes(cache, sequences(), phase_.past(phase_.iterations));
  }

  bool reachable(const Range& range) const {
    const Place place = schedule_.place_of(range);
    return place == own_place() ||
           (place == Place{Tier::ram, host()} && read_in_place(schedule_.buffers[range.buffer].backing));
  }

  bool changes_in_place(const Range& one, const Range& written) const {
    if (!graph_.trains()) return one == written && one.tensor == operation().cache;
    if (one == written) return true;
    return one.tensor == reads()[0].tensor && &written == writes().data() && one.offset == written.offset &&
           may_overwrite_input(graph_, operation());
  }

  const char* feed_flaw() const {
    const std::vector<Operand>& next = graph_.operations.front().inputs;
    const auto lands = [&](const Range& range, const Operand& operand) {
      return is_activation(range, operand) && schedule_.tier_of(range) == Tier::ram;
    };
    const bool sound = graph_.trains() && stream() == StreamKind::read && reads().empty() &&
                       std::ranges::equal(writes(), next, lands);
    return sound ? nullptr : "it does not bring the next inputs and labels to RAM";
  }

  const char* compute_flaw() const {
    const Operation& op = operation();
    const bool has_statistics = op.cache != no_tensor && graph_.tensors[op.cache].is_weight();
    const bool cached = op.cache != no_tensor && !has_statistics;
    const std::size_t read_count = op.inputs.size() + (op.weight != no_tensor ? 1 : 0) +
                                   (op.bias != no_tensor ? 1 : 0) +
                                   (has_statistics || (cached && phase_.has_past()) ? 1 : 0);
    if (reads().size() < read_count || writes().size() < op.outputs.size() + (cached ? 1 : 0)) {
      return "it lacks a range that its operation needs";
    }
    auto read = reads().begin();
    auto write = writes().begin();
    bool agree = true;
    for (const Operand& input : op.inputs) agree &= is_activation(*read++, input);
    if (op.weight != no_tensor) {
      agree &= is_gathered_weight(*read) || is_weight(*read, op.weight, step_.tile);
      ++read;
    }
    if (op.bias != no_tensor) agree &= is_weight(*read++, op.bias, {});
    if (has_statistics) agree &= is_weight(*read++, op.cache, {});
    for (const Operand& output : op.outputs) agree &= is_activation(*write++, output);
    if (cached) agree &= is_cache(*write, op.cache) && (!phase_.has_past() || *read == *write);
    if (!agree) return "its ranges are not the tensors that its operation uses";

    const auto near = [&](const Range& range) { return reachable(range); };
    if (!std::ranges::all_of(reads(), near) || !std::ranges::all_of(writes(), near)) {
      return "it touches memory that its processor cannot reach";
    }
    for (const Range& written : writes()) {
      const auto clashes = [&](const Range& other) {
        return &other != &written && overlap(other, written) && !changes_in_place(other, written);
      };
      if (std::ranges::any_of(reads(), clashes) || std::ranges::any_of(writes(), clashes)) {
        return "it writes over another of its own ranges";
      }
    }
    return nullptr;
  }

  const char* collective_flaw() const {
    if (reads().size() != 1 || writes().size() != 1) return "it has the wrong number of ranges";
    if (stream() != StreamKind::peer && stream() != StreamKind::network)
      return "it is on the wrong kind of stream";
    if (schedule_.place_of(reads()[0]) != own_place() || schedule_.place_of(writes()[0]) != own_place())
      return "it touches memory that its processor cannot reach";
    const Bytes growth = writes()[0].bytes - reads()[0].bytes;
    const bool sized =
        growth == 0 || step_.kind == (growth > 0 ? StepKind::all_gather : StepKind::reduce_scatter);
    return sized && writes()[0].tensor != no_tensor ? nullptr
                                                    : "what it writes does not follow from what it reads";
  }

  bool joins(const Place& from, const Place& to) const {
    const Place gpu = own_place();
    const Place ram{Tier::ram, host()};
    const Place disk{Tier::disk, host()};
    if ((step_.kind == StepKind::send) != (stream() == StreamKind::peer || stream() == StreamKind::network))
      return false;
    switch (stream()) {
      case StreamKind::load: return from == ram && to == gpu;
      case StreamKind::store: return from == gpu && to == ram;
      case StreamKind::read: return from == disk && (to == ram || to.tier == Tier::gpu);
      case StreamKind::write: return from == ram && to == disk;
      case StreamKind::peer:
      case StreamKind::network: return from.tier == to.tier && from != to && to == own_place();
      default: return from == ram && to == ram;
    }
  }

  const char* transfer_flaw() const {
    const bool indexed = step_.kind == StepKind::gather && operation().kind != OperationKind::add_positions;
    if (reads().size() != (indexed ? 2U : 1U) || writes().size() != 1)
      return "it has the wrong number of ranges";
    const Range& from = reads()[0];
    const Range& to = writes()[0];
    if (!joins(schedule_.place_of(from), schedule_.place_of(to)))
      return "its stream does not join these two memories";
    if (step_.kind == StepKind::gather) {
      const bool agree = is_gathered_weight(to) && is_weight(from, to.tensor, {}) &&
                         (!indexed || is_activation(reads()[1], operation().inputs.back()));
      return agree ? nullptr : "its ranges are not the tensors that its operation chooses from";
    }
    Range moved = from;
    moved.buffer = to.buffer;
    moved.offset = to.offset;
    const Tensor& tensor = graph_.tensors[from.tensor];
    if (tensor.is_weight() && stream() == StreamKind::write && !graph_.trains())
      return "it writes a weight to the disk";
    const bool agree = moved == to && (tensor.per != Rows::position || is_cache(to, to.tensor)) &&
                       (!from.gathered || is_gathered_weight(from));
    return agree ? nullptr : "what it writes is not what it reads";
  }

  const Schedule& schedule_;
  const Graph& graph_;
  const Phase& phase_;
  std::int32_t index_;
  const Step& step_;
};

}  // namespace

bool in_bounds(const Schedule& schedule, const Range& range) {
  if (!within(range.buffer, schedule.buffers.size()) || !within(range.slice, schedule.batch.slices()))
    return false;
  if (range.tensor != no_tensor && !within(range.tensor, schedule.graph->tensors.size())) return false;
  const Buffer& buffer = schedule.buffers[range.buffer];
  return range.offset >= 0 && range.bytes > 0 && range.offset + range.bytes + buffer.margin <= buffer.bytes &&
         (range.offset % range_alignment == 0 || range.first > 0);
}

const char* step_flaw(const Schedule& schedule, const Phase& phase, std::int32_t index) {
  return StepCheck(schedule, phase, index).flaw();
}

}  // namespace spillcast
