#include "executor/cpu/cpu_device.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "executor/cpu/host_streams.hpp"
#include "executor/cpu/host_tasks.hpp"

namespace spillcast {
namespace {

/// Each RAM buffer's offset in the arena, and then the arena's size.
std::vector<Bytes> arena_offsets(const DevicePlan& plan) {
  std::vector<Bytes> offsets{0};
  for (const Buffer& buffer : plan.buffers) {
    const bool in_ram = plan.memories[buffer.memory].tier == Tier::ram;
    offsets.push_back(offsets.back() + (in_ram ? round_up(buffer.bytes, disk_block) : 0));
  }
  return offsets;
}

class CpuDevice final : public Device {
 public:
  CpuDevice(const DevicePlan& plan, Status& status)
      : threads_(plan.threads),
        offsets_(arena_offsets(plan)),
        arena_(offsets_.back()),
        tasks_(plan, status),
        streams_(
            plan.streams.size(), [this](const Order& order) { tasks_.run(order); }, status) {}

  std::string name() const override {
    return fmt::format("CPU ({} thread{}, {})", threads_, threads_ == 1 ? "" : "s",
                       kernels::cpu::instruction_set());
  }

  std::byte* address(BufferId buffer) const override {
    return offsets_[buffer] == offsets_[buffer + 1] ? nullptr : arena_.data() + offsets_[buffer];
  }

  std::byte* result_memory(Bytes bytes) override { return extras_.emplace_back(bytes).data(); }

  const std::byte* constant(StreamKind /*reader*/, std::span<const std::byte> bytes) override {
    return extras_.emplace_back(bytes.begin(), bytes.end()).data();
  }

  void upload(std::byte* to, std::span<const std::byte> bytes) override { std::ranges::copy(bytes, to); }
  void download(const std::byte* from, std::span<std::byte> bytes) override {
    std::copy_n(from, bytes.size(), bytes.begin());
  }
  void submit(Order order) override { streams_.submit(std::move(order)); }
  void drain() override { streams_.drain(); }
  double now() const override { return tasks_.now(); }

 private:
  int threads_;
  std::vector<Bytes> offsets_;
  Pages arena_;
  std::deque<std::vector<std::byte>> extras_;
  HostTasks tasks_;
  HostStreams streams_;
};

}  // namespace

std::unique_ptr<Device> open_cpu_device(const DevicePlan& plan, Status& status) {
  if (std::ranges::any_of(plan.streams, [](const Stream& stream) { return on_gpu(stream.kind); })) {
    throw bad_input("", "this schedule uses a GPU, and the device is cpu",
                    "Write the schedule with --device cpu, or run it with --device cuda.");
  }
  return std::make_unique<CpuDevice>(plan, status);
}

}  // namespace spillcast
