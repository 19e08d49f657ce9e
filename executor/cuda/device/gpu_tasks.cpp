#include "executor/cuda/device/gpu_tasks.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/cuda/gather.hpp"

namespace spillcast::cuda {

// A larger gather grows the list during the warm-up.
IndexReader::IndexReader(const Memories& memories) : memories_(memories) {
  indices_.reserve(4096);
}

std::span<std::int32_t> IndexReader::read(const Gather& gather, cudaStream_t stream) {
  indices_.resize(gather.count);
  if (gather.indices == nullptr) {
    std::iota(indices_.begin(), indices_.end(), 0);
    return indices_;
  }
  const bool in_ram = memories_.region_of(gather.indices).host_reaches;
  if (!in_ram) {
    gpu::check(cudaMemcpyAsync(indices_.data(), gather.indices, indices_.size() * sizeof(std::int32_t),
                               cudaMemcpyDeviceToHost, stream),
               "cudaMemcpyAsync");
  }
  gpu::check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
  if (in_ram) std::copy_n(gather.indices, gather.count, indices_.begin());
  if (std::ranges::any_of(indices_, [&](std::int32_t index) { return index < 0 || index >= gather.slots; })) {
    throw failure("--device cuda", "a kernel chose a token or an expert that does not exist",
                  "The activations may have overflowed fp16. Try bf16 or fp32 weights.");
  }
  return indices_;
}

GpuTasks::GpuTasks(StreamKind kind, Lane& lane, Memories& memories)
    : lane_(lane), memories_(memories), indices_(memories) {
  if (kind != StreamKind::gpu) return;
  blas_ = gpu::make_blas();
  launcher_.emplace(lane.stream(), blas_.get(),
                    std::span(memories.allocate_on_gpu(gpu::workspace_bytes), gpu::workspace_bytes));
}

// The driver may read pageable memory during the call, before the stream has passed its waits.
void GpuTasks::prepare(const Task& task) const {
  const auto* copy = std::get_if<Copy>(&task);
  if (copy == nullptr) return;
  const Region source = memories_.region_of(copy->from);
  if (source.on_gpu == nullptr && !source.holds_weights)
    gpu::check(cudaStreamSynchronize(lane_.stream()), "cudaStreamSynchronize");
}

void GpuTasks::issue(const Order& order) {
  if (const auto* compute = std::get_if<Compute>(&order.task)) {
    launcher_.value().run(compute->kernel);
    for (const kernels::Kernel& kernel : compute->more) launcher_.value().run(kernel);
    for (const Copy& result : compute->results) copy(result);
  } else if (const auto* call = std::get_if<Call>(&order.task)) {
    (*call)(lane_.stream());
    gpu::check(cudaGetLastError(), "the caller's kernel");
  } else if (const auto* plain = std::get_if<Copy>(&order.task)) {
    copy(*plain);
  } else if (const auto* chosen = std::get_if<Gather>(&order.task)) {
    gather(*chosen, order.record);
  } else {
    migrate(std::get<Migrate>(order.task));
  }
}

void GpuTasks::copy(const Copy& copy) const {
  if (copy.bytes == 0) return;
  gpu::check(cudaMemcpyAsync(copy.to, copy.from, copy.bytes, cudaMemcpyDefault, lane_.stream()),
             "cudaMemcpyAsync");
}

bool GpuTasks::gather_by_kernel(const Gather& gather) {
  if (gather.from == nullptr || gather.indices == nullptr) return false;
  const std::byte* source = memories_.region_of(gather.from).for_kernels(gather.from);
  const std::int32_t* indices = memories_.region_of(gather.indices).for_kernels(gather.indices);
  if (source == nullptr || indices == nullptr) return false;
  std::int32_t* copied_rows = lane_.count_rows(gather.slot_bytes);
  if (copied_rows == nullptr) return false;
  gpu::enqueue(gpu::Gather{source, gather.slots, gather.slot_bytes, indices, gather.count, gather.distinct,
                           gather.to, copied_rows},
               lane_.stream());
  return true;
}

void GpuTasks::gather(const Gather& gather, StepRecord* record) {
  if (gather_by_kernel(gather)) return;
  std::span<std::int32_t> slots = indices_.read(gather, lane_.stream());
  if (gather.distinct) {
    std::ranges::sort(slots);
    slots = {slots.begin(), std::unique(slots.begin(), slots.end())};
  }
  std::byte* to = gather.to;
  for (const std::int32_t slot : slots) {
    copy({gather.scattered.empty() ? gather.from + slot * gather.slot_bytes : gather.scattered[slot], to,
          gather.slot_bytes});
    to += gather.slot_bytes;
  }
  if (record != nullptr) record->bytes = static_cast<double>(to - gather.to);
}

void GpuTasks::migrate(const Migrate& migrate) const {
#if CUDART_VERSION >= 13000
  cudaMemLocation card{};
  card.type = cudaMemLocationTypeDevice;
  const cudaError_t status = cudaMemPrefetchAsync(migrate.pages, migrate.bytes, card, 0, lane_.stream());
#else
  const cudaError_t status = cudaMemPrefetchAsync(migrate.pages, migrate.bytes, 0, lane_.stream());
#endif
  gpu::check(status, "cudaMemPrefetchAsync");
}

}  // namespace spillcast::cuda
