// A warp runs as far as it can before the next one starts, so a missing barrier shows. The seed chooses
// whether blocks, warps and lanes take their turns upwards or downwards.
#include <algorithm>
#include <array>
#include <cstring>
#include <deque>

#include "tests/cuda_double/kernel_call.hpp"
#include "tests/cuda_double/runtime/fiber.hpp"
#include "tests/cuda_double/runtime/memory_map.hpp"

namespace {
constexpr std::size_t shared_margin_bytes = 1024;
}

thread_local float4 spillcast_shared_memory[(spillcast::cuda_double::max_shared_bytes + shared_margin_bytes) /
                                            sizeof(float4)];

namespace spillcast::cuda_double {

Position position;

namespace {

constexpr unsigned warp_lanes = 32;

enum class Stop : std::uint8_t { barrier, shuffle, end, trap };

void run_threads();

struct Thread {
  Fiber fiber{run_threads};
  uint3 index{};
  Stop stop = Stop::end;
  std::uint32_t value = 0;
  unsigned source_lane = 0;
};

std::deque<Thread>& pool() {
  static auto& threads = *new std::deque<Thread>;
  return threads;
}

const KernelCall* running_call = nullptr;
Thread* running_thread = nullptr;

void stop(Stop reason) {
  running_thread->stop = reason;
  running_thread->fiber.suspend();
}

void run_threads() {
  for (;;) {
    running_call->thread();
    stop(Stop::end);
  }
}

uint3 coordinates(std::uint64_t index, dim3 size) {
  return {static_cast<unsigned>(index % size.x), static_cast<unsigned>(index / size.x % size.y),
          static_cast<unsigned>(index / size.x / size.y)};
}

template <class Count>
Count in_turn(Count turn, Count count, bool downwards) {
  return downwards ? count - 1 - turn : turn;
}

/// Runs a warp until each lane has ended or reached the block's barrier.
KernelOutcome run_warp(std::span<Thread*> lanes, bool downwards) {
  for (;;) {
    std::size_t shuffling = 0;
    for (std::size_t turn = 0; turn < lanes.size(); ++turn) {
      Thread& thread = *lanes[in_turn(turn, lanes.size(), downwards)];
      if (thread.stop == Stop::end) continue;
      running_thread = &thread;
      position.thread = thread.index;
      thread.fiber.resume();
      if (thread.stop == Stop::trap) return {cudaErrorLaunchFailure, "a kernel trapped"};
      shuffling += thread.stop == Stop::shuffle ? 1 : 0;
    }
    if (shuffling == 0) return {};
    if (shuffling != warp_lanes)
      return {cudaErrorIllegalInstruction, "only part of a warp reached a shuffle"};
    std::array<std::uint32_t, warp_lanes> values{};
    for (unsigned lane = 0; lane < warp_lanes; ++lane) values[lane] = lanes[lane]->value;
    for (Thread* thread : lanes) thread->value = values[thread->source_lane];
  }
}

KernelOutcome run_block(std::span<Thread*> threads, std::size_t shared_bytes, std::uint32_t seed) {
  auto* shared = reinterpret_cast<std::byte*>(spillcast_shared_memory);
  poison({shared, shared_bytes + shared_margin_bytes});
  for (Thread* thread : threads) thread->stop = Stop::barrier;
  const std::size_t warps = (threads.size() + warp_lanes - 1) / warp_lanes;
  while (std::any_of(threads.begin(), threads.end(), [](Thread* t) { return t->stop != Stop::end; })) {
    for (std::size_t turn = 0; turn < warps; ++turn) {
      const std::size_t first = in_turn(turn, warps, (seed & 1) != 0) * warp_lanes;
      KernelOutcome outcome = run_warp(
          threads.subspan(first, std::min<std::size_t>(warp_lanes, threads.size() - first)), (seed & 2) != 0);
      if (outcome.error != cudaSuccess) return outcome;
    }
  }
  if (is_poison({shared + shared_bytes, shared_margin_bytes})) return {};
  return {cudaErrorIllegalAddress, "a kernel wrote past its shared memory"};
}

}  // namespace

KernelOutcome run_grid(const KernelCall& call, std::uint32_t seed) {
  running_call = &call;
  position.threads = call.threads;
  position.blocks = call.blocks;
  std::vector<Thread*> threads(call.threads.x * call.threads.y * call.threads.z);
  for (std::size_t index = 0; index < threads.size(); ++index) {
    threads[index] = index < pool().size() ? &pool()[index] : &pool().emplace_back();
    threads[index]->index = coordinates(index, call.threads);
  }
  const std::uint64_t blocks = std::uint64_t{call.blocks.x} * call.blocks.y * call.blocks.z;
  for (std::uint64_t turn = 0; turn < blocks; ++turn) {
    position.block = coordinates(in_turn(turn, blocks, (seed & 4) != 0), call.blocks);
    KernelOutcome outcome = run_block(threads, call.shared_bytes, seed);
    if (outcome.error == cudaSuccess) continue;
    for (Thread* thread : threads) thread->fiber.restart();
    return outcome;
  }
  return {};
}

void wait_for_block() {
  stop(Stop::barrier);
}

std::uint32_t shuffle(unsigned mask, std::uint32_t value, int source_lane) {
  // The double knows whole warps only.
  if (mask != 0xFFFFFFFF) trap();
  running_thread->value = value;
  running_thread->source_lane = static_cast<unsigned>(source_lane) % warp_lanes;
  stop(Stop::shuffle);
  return running_thread->value;
}

void trap() {
  for (;;) stop(Stop::trap);
}

}  // namespace spillcast::cuda_double
