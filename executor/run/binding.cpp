#include "executor/run/binding.hpp"

#include <algorithm>
#include <array>

#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

/// The parts of consecutive pieces that hold `bytes` from `offset` on.
std::vector<FilePiece> cut(std::span<const FilePiece> pieces, Bytes offset, Bytes bytes) {
  std::vector<FilePiece> parts;
  for (const FilePiece& piece : pieces) {
    const Bytes start = std::max<Bytes>(offset, 0);
    const Bytes end = std::min(offset + bytes, piece.bytes);
    if (start < end) parts.push_back({piece.file, piece.offset + start, end - start});
    offset -= piece.bytes;
  }
  return parts;
}

}  // namespace

Binding::Binding(const Schedule& schedule, Device& device, const WeightFiles* weights,
                 const std::string& scratch_folder)
    : schedule_(schedule),
      device_(device),
      weights_(weights),
      mapped_(weights != nullptr ? map_weights(schedule, device, *weights)
                                 : MappedWeights(schedule.graph->tensors.size())),
      lives_on_disk_(schedule.graph->tensors.size()),
      homes_(schedule.graph->tensors.size()) {
  std::vector<bool> written(schedule.buffers.size());
  const auto note = [&](const Range& range) {
    if (schedule.tier_of(range) == Tier::disk && !in_weight_files(range)) written[range.buffer] = true;
  };
  for (const Range& home : schedule.homes) {
    lives_on_disk_[home.tensor] = schedule.tier_of(home) == Tier::disk;
    homes_[home.tensor] = &home;
    note(home);
  }
  for (const Phase& phase : schedule.phases) std::ranges::for_each(phase.ranges, note);
  Bytes scratch_bytes = 0;
  for (std::size_t id = 0; id < written.size(); ++id) {
    scratch_offsets_.push_back(scratch_bytes);
    if (written[id]) scratch_bytes += round_up(schedule.buffers[id].bytes, disk_block);
  }
  if (scratch_bytes > 0) scratch_ = DirectFile::scratch(scratch_folder, scratch_bytes);
  const auto frequencies = std::as_bytes(std::span(schedule.graph->rotary_frequencies));
  for (const Stream& stream : schedule.streams) {
    const bool needed = computes(stream.kind) && !frequencies.empty();
    rotary_frequencies_.push_back(
        needed ? reinterpret_cast<const float*>(device.constant(stream.kind, frequencies)) : nullptr);
  }
}

void Binding::load_weights(Status& status) const {
  const auto in_memory = [&](const Range& home) {
    return schedule_.graph->tensors[home.tensor].is_weight() && !lives_on_disk_[home.tensor] &&
           mapped(home).empty();
  };
  Bytes total = 0;
  for (const Range& home : schedule_.homes) total += in_memory(home) ? home.bytes : 0;
  status.begin("Loading weights", total);
  DiskMover mover(status);
  constexpr Bytes part_bytes = 4 * mib;
  const Pages buffer(part_bytes + 2 * disk_block);
  for (const Range& home : schedule_.homes) {
    if (!in_memory(home)) continue;
    std::byte* to = address(home);
    for (Bytes done = 0; done < home.bytes; done += part_bytes) {
      for (const FilePiece& piece : cut(weights_->pieces(home.tensor), done, part_bytes)) {
        std::byte* landing = buffer.data() + piece.offset % disk_block;
        mover.read_blocks(piece, landing);
        device_.upload(to, {landing, static_cast<std::size_t>(piece.bytes)});
        to += piece.bytes;
        status.done += piece.bytes;
      }
    }
  }
}

void Binding::write_home(TensorId tensor, Bytes offset, std::span<const std::byte> bytes,
                         DiskMover& mover) const {
  const Range& home = *homes_[tensor];
  if (!lives_on_disk_[tensor]) return device_.upload(address(home) + offset, bytes);
  mover.write(pieces_of(home, offset, std::ssize(bytes)).front(), bytes.data());
}

void Binding::read_home(TensorId tensor, Bytes offset, std::span<std::byte> bytes, DiskMover& mover) const {
  const Range& home = *homes_[tensor];
  if (!lives_on_disk_[tensor]) return device_.download(address(home) + offset, bytes);
  mover.read(pieces_of(home, offset, std::ssize(bytes)), bytes.data());
}

std::vector<const DirectFile*> Binding::files() const {
  std::vector<const DirectFile*> used;
  if (weights_ != nullptr) used.push_back(&weights_->files().front());
  if (scratch_) used.push_back(&*scratch_);
  return used;
}

bool Binding::in_weight_files(const Range& range) const {
  return weights_ != nullptr && schedule_.graph->tensors[range.tensor].is_weight();
}

// Such a range is read with no copy: its data starts as far into its first block as it does in the file.
bool Binding::takes_whole_blocks(const Range& range) const {
  const Tensor& tensor = schedule_.graph->tensors[range.tensor];
  return schedule_.buffers[range.buffer].margin >= 2 * disk_block && range.offset % disk_block == 0 &&
         in_weight_files(range) && tensor.experts == 1 && !range.gathered && lives_on_disk_[range.tensor];
}

std::span<const std::byte* const> Binding::mapped(const Range& range) const {
  if (range.tensor == no_tensor || !device_.maps_files(range.buffer)) return {};
  return mapped_[range.tensor];
}

std::byte* Binding::address(const Range& range) const {
  // No step writes a weight's home.
  if (const auto pieces = mapped(range); !pieces.empty())
    return const_cast<std::byte*>(pieces.front()) + range.first;
  std::byte* start = device_.address(range.buffer) + range.offset;
  if (range.tensor == no_tensor || !takes_whole_blocks(range)) return start;
  return start + (weights_->pieces(range.tensor).front().offset + range.first) % disk_block;
}

std::vector<FilePiece> Binding::pieces_of(const Range& range, Bytes offset, Bytes bytes) const {
  if (in_weight_files(range)) return cut(weights_->pieces(range.tensor), range.first + offset, bytes);
  return {{&*scratch_, scratch_offsets_[range.buffer] + range.offset + offset, bytes}};
}

Task Binding::copy(const Range& from, Bytes from_offset, const Range& to, Bytes to_offset,
                   Bytes bytes) const {
  if (schedule_.tier_of(from) == Tier::disk) {
    return FileRead{pieces_of(from, from_offset, bytes), address(to) + to_offset, takes_whole_blocks(to)};
  }
  if (schedule_.tier_of(to) == Tier::disk)
    return FileWrite{address(from) + from_offset, pieces_of(to, to_offset, bytes).front()};
  // Experts that lie apart in their file. They are never cut into tiles.
  if (const auto experts = mapped(from); experts.size() > 1) {
    const std::int64_t count = std::ssize(experts);
    return Gather{
        .count = count, .slots = count, .slot_bytes = bytes / count, .to = address(to), .scattered = experts};
  }
  return Copy{address(from) + from_offset, address(to) + to_offset, bytes};
}

Task Binding::gather(const Phase& phase, const Step& step, std::int64_t iteration) const {
  const Operation& operation = schedule_.operation_of(step);
  const Range& from = phase.reads(step)[0];
  const Range& to = phase.writes(step)[0];
  const Tensor& weight = schedule_.graph->tensors[from.tensor];
  const bool experts = operation.kind == OperationKind::expert_matmul;
  const std::int64_t slots = experts ? weight.experts : weight.rows;
  const Bytes slot_bytes = weight.bytes / slots;
  if (operation.kind == OperationKind::add_positions) {
    return copy(from, (phase.past(iteration) + operation.attributes.position_offset) * slot_bytes, to, 0,
                to.bytes);
  }
  const Range& indices = phase.reads(step)[1];
  const Tensor& index_tensor = schedule_.graph->tensors[indices.tensor];
  const bool on_disk = schedule_.tier_of(from) == Tier::disk;
  const auto scattered = mapped(from).size() > 1 ? mapped(from) : std::span<const std::byte* const>();
  return Gather{.indices = reinterpret_cast<const std::int32_t*>(address(indices)),
                .count = rows_of(index_tensor, schedule_.batch.sequences_in(step.slice), phase.tokens) *
                         index_tensor.columns,
                .distinct = experts,
                .slots = slots,
                .slot_bytes = slot_bytes,
                .from = on_disk || !scattered.empty() ? nullptr : address(from),
                .pieces = on_disk ? std::span(weights_->pieces(from.tensor)) : std::span<const FilePiece>(),
                .to = address(to),
                .scattered = scattered};
}

Task Binding::compute(const Phase& phase, const Step& step, std::int64_t iteration,
                      TrainingClock clock) const {
  std::array<std::byte*, most_ranges_of_a_step> addresses{};
  for (std::size_t index = 0; index < std::size_t{step.read_count} + step.write_count; ++index) {
    addresses.at(index) = address(phase.ranges[step.first_range + index]);
  }
  return compute_of({schedule_, phase, step, iteration, addresses, rotary_frequencies_[step.stream], clock});
}

Task Binding::task_of(const Phase& phase, const Step& step, std::int64_t iteration,
                      TrainingClock clock) const {
  if (step.kind == StepKind::compute) return compute(phase, step, iteration, clock);
  if (step.kind == StepKind::gather) return gather(phase, step, iteration);
  const Range& from = phase.reads(step)[0];
  if (step.kind == StepKind::migrate) return Migrate{address(from), from.bytes};
  const Extent part = copied_extent(schedule_, phase, step, iteration);
  return copy(from, part.offset, phase.writes(step)[0], part.offset, part.bytes);
}

}  // namespace spillcast
