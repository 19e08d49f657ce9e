#include <fmt/format.h>

#include "executor/cpu/host_streams.hpp"
#include "executor/cpu/host_tasks.hpp"
#include "executor/cuda/device/gpu_tasks.hpp"
#include "executor/cuda/device/ranges.hpp"
#include "executor/cuda/device/step_timer.hpp"

namespace spillcast::cuda {
namespace {

/// What the thread of one stream works with: a lane and its tasks, or else a way to fetch indices.
struct Worker {
  std::optional<Lane> lane;
  std::optional<GpuTasks> tasks;
  gpu::Stream index_stream;
  std::optional<IndexReader> indices;
  LayerRange layer;
};

/// Every stream has a thread, which starts an order once those that it waits for have returned. On a host
/// stream that means done. On a GPU stream it means queued, and the task's event stands for the rest.
/// So nothing on the GPU ever waits for the host, and a thread that blocks holds up only its own stream.
class CudaDevice final : public Device {
 public:
  CudaDevice(const DevicePlan& plan, Status& status)
      : card_(inspect_card()),
        host_tasks_(plan, status),
        timer_(plan.may_trace, [this] { return now(); }),
        memories_(plan, card_),
        workers_(make_workers(plan)),
        streams_(
            plan.streams.size(), [this](const Order& order) { run(order); }, status) {}

  std::string name() const override {
    return fmt::format("{} (CUDA, sm_{})", card_.sheet.name, card_.sheet.compute_capability);
  }

  std::byte* address(BufferId buffer) const override { return memories_.address(buffer); }
  bool maps_files(BufferId buffer) const override { return memories_.maps_files(buffer); }
  std::vector<const std::byte*> map(std::span<const FilePiece> pieces, HostMemory backing) override {
    return memories_.map(pieces, backing);
  }

  std::byte* result_memory(Bytes bytes) override {
    std::byte* pinned = memories_.try_allocate_pinned(bytes);
    return pinned != nullptr ? pinned : memories_.allocate_pageable(bytes);
  }

  const std::byte* constant(StreamKind reader, std::span<const std::byte> bytes) override {
    std::byte* table = on_gpu(reader) ? memories_.allocate_on_gpu(std::ssize(bytes))
                                      : memories_.allocate_pageable(std::ssize(bytes));
    upload(table, bytes);
    return table;
  }

  void upload(std::byte* to, std::span<const std::byte> bytes) override { memories_.upload(to, bytes); }
  void download(const std::byte* from, std::span<std::byte> bytes) override {
    memories_.download(from, bytes);
  }

  void submit(Order order) override {
    settle_on_error([&] { streams_.submit(std::move(order)); });
  }

  void drain() override {
    settle_on_error([&] {
      streams_.drain();
      for (Worker& worker : workers_) settle(worker);
    });
  }

  std::map<std::string, std::int64_t> complete_records() override { return timer_.complete(); }
  double now() const override { return host_tasks_.now(); }
  bool needs_warm_up() const override { return true; }

  std::vector<std::string> warnings() const override {
    std::vector<std::string> warnings = memories_.warnings();
    if (!timer_.warning().empty()) warnings.push_back(timer_.warning());
    return warnings;
  }

 private:
  std::deque<Worker> make_workers(const DevicePlan& plan) {
    std::deque<Worker> workers;
    for (const Stream& stream : plan.streams) {
      Worker& worker = workers.emplace_back();
      if (on_gpu(stream.kind)) {
        auto* counts =
            reinterpret_cast<std::int32_t*>(memories_.try_allocate_pinned(Lane::ring * sizeof(std::int32_t)));
        worker.tasks.emplace(stream.kind, worker.lane.emplace([this] { return now(); }, counts), memories_);
      } else if (stream.kind == StreamKind::read) {
        worker.index_stream = gpu::make_stream();
        worker.indices.emplace(memories_);
      }
    }
    return workers;
  }

  void run(const Order& order) {
    Worker& worker = workers_[order.stream];
    if (worker.lane) worker.lane->make_room();
    for (const Ticket& ticket : order.waits) {
      std::optional<Lane>& awaited = workers_[ticket.stream].lane;
      if (awaited && ticket.stream != order.stream)
        awaited->await(ticket.count, worker.lane ? worker.lane->stream() : nullptr);
    }
    worker.layer.enter(order.layer);
    const StepRange range(order);
    if (worker.lane && worker.tasks) return issue(order, *worker.lane, *worker.tasks);
    const auto* gather = std::get_if<Gather>(&order.task);
    if (gather == nullptr) return host_tasks_.run(order);
    Gather known = *gather;
    known.indices = worker.indices.value().read(known, worker.index_stream.get()).data();
    host_tasks_.run({.stream = order.stream, .task = known, .record = order.record});
  }

  void issue(const Order& order, Lane& lane, GpuTasks& tasks) {
    tasks.prepare(order.task);
    lane.begin(order.record, timer_.needs_events(order));
    std::optional<cupti::ScopedId> tag;
    timer_.trace(order, tag);
    tasks.issue(order);
    tag.reset();
    lane.end(order.awaited);
  }

  static void settle(Worker& worker) {
    worker.layer.close();
    if (worker.lane) worker.lane->settle();
  }

  /// When the streams throw, their threads have stopped, but the GPU still has work.
  template <class Action>
  void settle_on_error(Action action) {
    try {
      action();
    } catch (...) {
      for (Worker& worker : workers_) {
        try {
          settle(worker);
        } catch (const Error&) {
          continue;  // the first failure is the cause of this one
        }
      }
      throw;
    }
  }

  CudaCard card_;
  HostTasks host_tasks_;
  StepTimer timer_;
  Memories memories_;
  std::deque<Worker> workers_;
  HostStreams streams_;
};

std::unique_ptr<Device> open(const DevicePlan& plan, Status& status) {
  return std::make_unique<CudaDevice>(plan, status);
}

}  // namespace
}  // namespace spillcast::cuda

extern "C" {
extern const spillcast::CudaPlugin spillcast_cuda_plugin;
constinit const spillcast::CudaPlugin spillcast_cuda_plugin{.card = spillcast::cuda::inspect_card,
                                                            .open = spillcast::cuda::open};
}
