#include "executor/run/mapped_weights.hpp"

#include <algorithm>

namespace spillcast {
namespace {

bool adjoin(const std::vector<FilePiece>& pieces) {
  return std::ranges::adjacent_find(pieces, [](const FilePiece& a, const FilePiece& b) {
           return a.file != b.file || a.offset + a.bytes != b.offset;
         }) == pieces.end();
}

/// By tensor: whether a kernel reads it in a buffer that maps files.
std::vector<bool> read_by_kernels(const Schedule& schedule, const Device& device) {
  std::vector<bool> read(schedule.graph->tensors.size());
  for (const Phase& phase : schedule.phases) {
    for (const Step& step : phase.steps) {
      if (step.kind != StepKind::compute) continue;
      for (const Range& range : phase.reads(step)) {
        if (range.tensor != no_tensor && device.maps_files(range.buffer)) read[range.tensor] = true;
      }
    }
  }
  return read;
}

}  // namespace

MappedWeights map_weights(const Schedule& schedule, Device& device, const WeightFiles& weights) {
  MappedWeights mapped(schedule.graph->tensors.size());
  const std::vector<bool> in_place = read_by_kernels(schedule, device);
  for (const HostMemory backing : {HostMemory::mmap, HostMemory::registered}) {
    std::vector<FilePiece> pieces;
    std::vector<TensorId> owners;
    for (const Range& home : schedule.homes) {
      if (!device.maps_files(home.buffer) || schedule.buffers[home.buffer].backing != backing) continue;
      std::vector<FilePiece> own = weights.pieces(home.tensor);
      const Tensor& tensor = schedule.graph->tensors[home.tensor];
      if (adjoin(own)) own = {{own.front().file, own.front().offset, tensor.bytes}};
      // A copy takes any address, but a kernel needs one run of aligned values.
      if (in_place[home.tensor] && (own.size() > 1 || own.front().offset % tensor.type.bytes_of(1) != 0))
        continue;
      pieces.insert(pieces.end(), own.begin(), own.end());
      owners.resize(pieces.size(), home.tensor);
    }
    const std::vector<const std::byte*> addresses = device.map(pieces, backing);
    for (std::size_t index = 0; index < addresses.size(); ++index)
      mapped[owners[index]].push_back(addresses[index]);
  }
  return mapped;
}

}  // namespace spillcast
