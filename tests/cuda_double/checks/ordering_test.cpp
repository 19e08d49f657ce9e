#include <atomic>
#include <future>
#include <thread>

#include "tests/cuda_double/checks/fixture.hpp"

namespace spillcast::cuda_double {
namespace {

/// One byte of device memory, two of pinned memory, and two streams.
struct Relay {
  Stream upload = make_stream();
  Stream download = make_stream();
  Event event = make_event(Timing::off);
  DeviceMemory device = allocate_device(1);
  PinnedMemory in = try_allocate_pinned(1);
  PinnedMemory out = try_allocate_pinned(1);

  Relay() { *in = std::byte{7}; }
  void send(const void* from = nullptr) const {
    cudaMemcpyAsync(device.get(), from ? from : in.get(), 1, cudaMemcpyHostToDevice, upload.get());
  }
  void record() const { cudaEventRecord(event.get(), upload.get()); }
  void wait() const { cudaStreamWaitEvent(download.get(), event.get(), 0); }
  void fetch() const { cudaMemcpyAsync(out.get(), device.get(), 1, cudaMemcpyDeviceToHost, download.get()); }
  bool arrived() const {
    cudaDeviceSynchronize();
    return *out == std::byte{7};
  }

  /// Runs steps named by their initials; `c` clears the device's byte, `x` the source's, and `7` fills that.
  static bool run(std::string_view steps) {
    const Relay relay;
    for (const char step : steps) {
      if (step == 's') relay.send();
      if (step == 'r') relay.record();
      if (step == 'w') relay.wait();
      if (step == 'f') relay.fetch();
      if (step == 'c') cudaMemsetAsync(relay.device.get(), 0, 1, relay.upload.get());
      if (step == 'x' || step == '7') *relay.in = std::byte(step == 'x' ? 0 : 7);
    }
    return relay.arrived();
  }
};

TEST_F(CudaDouble, AnOrderedProgramIsRightWithEverySeed) {
  EXPECT_EQ(count_right([] { return Relay::run("srwf"); }), seeds);
}

TEST_F(CudaDouble, CatchesEachRaceWithinTwentySeeds) {
  const std::pair<const char*, const char*> races[] = {{"srf", "a missing wait"},
                                                       {"swrf", "a wait issued before its record"},
                                                       {"rwsrf", "a wait bound to an earlier capture"},
                                                       {"srwfc", "a buffer reused while it is read"},
                                                       {"srwfx", "a pinned source changed while in use"},
                                                       {"xs7rwf", "a pinned source filled too late"}};
  for (const auto& [steps, race] : races) {
    EXPECT_LT(count_right([steps = steps] { return Relay::run(steps); }), seeds) << race;
  }
}

TEST_F(CudaDouble, ASeedGivesTheSameOrderEachTime) {
  for (int seed = 0; seed < seeds; ++seed) {
    reset(seed);
    const bool first = Relay::run("srf");
    reset(seed);
    EXPECT_EQ(Relay::run("srf"), first);
  }
}

TEST_F(CudaDouble, AnEventMayBeDestroyedOnceItsWaitsAreIssued) {
  const auto program = [] {
    Relay relay;
    relay.send();
    relay.record();
    relay.wait();
    relay.event.reset();
    relay.fetch();
    return relay.arrived();
  };
  EXPECT_EQ(count_right(program), seeds);
}

TEST_F(CudaDouble, APageableCopySometimesBlocksAndSometimesDoesNot) {
  const int blocked = count_right([] {
    const Relay relay;
    const std::byte source{7};
    relay.send(&source);
    const bool done = *relay.device == source;
    cudaDeviceSynchronize();
    return done;
  });
  EXPECT_GT(blocked, 0);
  EXPECT_LT(blocked, seeds);
}

TEST_F(CudaDouble, StreamZeroIsOrderedWithBlockingStreamsOnly) {
  const auto program = [](unsigned flags) {
    Relay relay;
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, flags);
    relay.download.reset(stream);
    std::byte source{7};
    cudaMemcpy(relay.device.get(), &source, 1, cudaMemcpyHostToDevice);
    source = std::byte{0};
    relay.fetch();
    return relay.arrived();
  };
  EXPECT_EQ(count_right([&] { return program(cudaStreamDefault); }), seeds);
  EXPECT_LT(count_right([&] { return program(cudaStreamNonBlocking); }), seeds);
}

TEST_F(CudaDouble, EventsTimeFinishedWorkOnly) {
  const Relay relay;
  const Event start = make_event(Timing::on);
  const Event end = make_event(Timing::on);
  float ms = -1;
  EXPECT_EQ(cudaEventQuery(end.get()), cudaSuccess);
  EXPECT_EQ(cudaEventElapsedTime(&ms, start.get(), end.get()), cudaErrorInvalidResourceHandle);
  cudaEventRecord(start.get(), relay.upload.get());
  relay.send();
  relay.record();
  cudaEventRecord(end.get(), relay.upload.get());
  EXPECT_EQ(cudaEventElapsedTime(&ms, start.get(), end.get()), cudaErrorNotReady);
  EXPECT_EQ(cudaEventQuery(end.get()), cudaErrorNotReady);
  while (cudaEventQuery(end.get()) == cudaErrorNotReady) {
  }
  EXPECT_EQ(cudaEventElapsedTime(&ms, start.get(), end.get()), cudaSuccess);
  EXPECT_GT(ms, 0);
  EXPECT_EQ(cudaEventElapsedTime(&ms, start.get(), relay.event.get()), cudaErrorInvalidResourceHandle);
}

TEST_F(CudaDouble, AHostFunctionRunsUnaskedAndMayNotCallCuda) {
  const Stream stream = make_stream();
  std::promise<cudaError_t> result;
  const auto function = [](void* promise) {
    static_cast<std::promise<cudaError_t>*>(promise)->set_value(cudaDeviceSynchronize());
  };
  cudaLaunchHostFunc(stream.get(), function, &result);
  EXPECT_EQ(result.get_future().get(), cudaErrorNotPermitted);
  cudaDeviceSynchronize();
  EXPECT_THAT(misuses(), ElementsAre(HasSubstr("called from a host function")));
}

TEST_F(CudaDouble, ABlockedHostFunctionHoldsUpItsOwnStreamOnly) {
  const auto program = [] {
    const Relay relay;
    std::promise<void> gate;
    cudaLaunchHostFunc(
        relay.download.get(), [](void* p) { static_cast<std::promise<void>*>(p)->get_future().wait(); },
        &gate);
    relay.fetch();
    relay.send();
    cudaStreamSynchronize(relay.upload.get());
    gate.set_value();
    return relay.arrived();
  };
  EXPECT_EQ(count_right(program), seeds);
}

TEST_F(CudaDouble, ServesSeveralThreads) {
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int round = 0; round < 50; ++round) right += Relay::run("srwf") ? 1 : 0;
      });
    }
  }
  EXPECT_EQ(right, 200);
  EXPECT_THAT(leaks(), IsEmpty());
}

}  // namespace
}  // namespace spillcast::cuda_double
