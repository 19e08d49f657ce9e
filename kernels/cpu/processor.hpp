#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "kernels/kernel.hpp"

namespace spillcast::kernels::cpu {

struct Primitives;
struct Workshop;

/// Runs kernels on the calling thread and `threads - 1` workers. Results do not depend on the thread count.
/// All its working memory is allocated at construction: 1 MiB, and a quarter of a MiB per thread.
class Processor {
 public:
  /// Bounds the working memory.
  static constexpr int most_threads = 64;

  /// `threads` is clamped to 1..most_threads.
  explicit Processor(int threads);
  /// With a chosen instruction set, from `usable_primitives`.
  Processor(int threads, const Primitives& primitives);
  ~Processor();

  /// Returns when the kernel is done. One thread may call it at a time. Throws a `cancelled` error, leaving
  /// the outputs undefined, once `cancel` has been called.
  void run(const Kernel& kernel);
  /// Stops the running kernel within a fraction of a second, and all later ones. Any thread may call it.
  void cancel();
  int threads() const;

 private:
  std::unique_ptr<Workshop> workshop_;
};

/// The cores that this process may use, by its affinity mask and its cgroup's quota.
int available_cores();

/// The vector instructions that the kernels use on this machine, such as "AVX2".
std::string_view instruction_set();

/// Converts `count` elements to fp32, exactly.
void widen(Weights from, std::int64_t count, float* to);
/// Converts `count` elements from fp32, rounding to the nearest and ties to even.
void narrow(const float* from, std::int64_t count, void* to, Precision precision);

}  // namespace spillcast::kernels::cpu
