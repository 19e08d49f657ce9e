// Each benchmark's first argument is the number of threads. With one, it reports CPU time, which other
// programs disturb less.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <vector>

#include "kernels/cpu/processor.hpp"

namespace spillcast::kernels::cpu {
namespace {

using Count = std::int64_t;

struct Activations {
  Activations(Count rows, Count columns)
      : values(rows * columns), out{values.data(), rows, columns, columns} {
    for (Count i = 0; i < rows * columns; ++i) values[i] = static_cast<float>(i * 7919 % 1009) / 1009 - 0.5F;
  }
  Input in() const { return {out.data, out.rows, out.columns, out.stride}; }

  std::vector<float> values;
  Output out;
};

/// Far more than any cache holds, so that weights come from memory as a model's do. In each precision, the
/// bytes 0x3c make an ordinary number.
std::vector<char>& memory() {
  static std::vector<char> bytes(Count{256} << 20, 0x3c);
  return bytes;
}

void report(benchmark::State& state, const char* name, double amount) {
  state.counters[name] = benchmark::Counter(amount, benchmark::Counter::kIsIterationInvariantRate);
}

void matmul(benchmark::State& state, Precision precision, bool transposed) {
  const Count rows = state.range(1);
  const Count columns = state.range(2);
  const Count depth = state.range(3);
  const Count bytes = columns * depth * bytes_of(precision);
  const Count copies = std::ssize(memory()) / bytes;
  const Activations x(rows, depth);
  const Activations y(rows, columns);
  Processor processor(static_cast<int>(state.range(0)));
  Count copy = 0;
  while (state.KeepRunning()) {
    processor.run(Matmul{x.in(), {&memory()[copy++ % copies * bytes], precision}, {}, transposed, y.out});
  }
  report(state, "flop", 2.0 * rows * columns * depth);
  report(state, "weight_bytes", bytes);
}

void attention(benchmark::State& state) {
  constexpr Count heads = 16;
  constexpr Count key_heads = 4;
  const Count past = state.range(1);
  const Count tokens = state.range(2);
  const Count width = state.range(3);
  const Count bytes = (past + tokens) * 2 * key_heads * width * bytes_of(Precision::fp16);
  const Count copies = std::ssize(memory()) / bytes;
  const Activations q(tokens, heads * width);
  const Activations k(tokens, key_heads * width);
  const Activations y(tokens, heads * width);
  Processor processor(static_cast<int>(state.range(0)));
  Count copy = 0;
  while (state.KeepRunning()) {
    processor.run(Attention{q.in(), k.in(), k.in(), &memory()[copy++ % copies * bytes], Precision::fp16,
                            past + tokens, past, tokens, width, 0, 0.125F, y.out});
  }
  report(state, "flop", 4.0 * heads * width * tokens * (past + (tokens + 1.0) / 2));
  report(state, "cache_bytes", bytes);
  std::fill(memory().begin(), memory().end(), 0x3c);
}

void smallest_kernel(benchmark::State& state) {
  const Activations x(1, 768);
  const Activations y(1, 768);
  Processor processor(static_cast<int>(state.range(0)));
  while (state.KeepRunning()) processor.run(Add{x.in(), x.in(), y.out});
}

template <class Function, class... Extra>
void add(const char* name, const std::vector<std::vector<Count>>& shapes, Function function, Extra... extra) {
  for (const int threads : {1, available_cores()}) {
    auto* family = benchmark::RegisterBenchmark(name, function, extra...)->Unit(benchmark::kMicrosecond);
    if (threads > 1) family->UseRealTime();
    for (std::vector<Count> shape : shapes) {
      shape.insert(shape.begin(), threads);
      family->Args(shape);
    }
  }
}

bool add_all() {
  // Rows, columns and depth.
  const std::vector<std::vector<Count>> gemv = {{1, 576, 576},   {1, 3072, 768},  {1, 768, 3072},
                                                {1, 4096, 4096}, {4, 4096, 4096}, {8, 4096, 4096}};
  const std::vector<std::vector<Count>> gemm = {{9, 4096, 4096},   {32, 4096, 4096}, {33, 4096, 4096},
                                                {32, 1536, 576},   {33, 1536, 576},  {128, 3072, 768},
                                                {512, 4096, 4096}, {2048, 1536, 576}};
  for (const auto& [name, shapes] : {std::pair("gemv", gemv), std::pair("gemm", gemm)}) {
    const std::string prefix = name;
    add((prefix + "_fp32").c_str(), shapes, matmul, Precision::fp32, false);
    add((prefix + "_fp16").c_str(), shapes, matmul, Precision::fp16, false);
    add((prefix + "_bf16").c_str(), shapes, matmul, Precision::bf16, false);
    add((prefix + "_fp32_transposed").c_str(), shapes, matmul, Precision::fp32, true);
    add((prefix + "_fp16_transposed").c_str(), shapes, matmul, Precision::fp16, true);
  }
  // Cached positions, new tokens and head width.
  add("attention", {{128, 1, 64}, {2048, 1, 128}, {0, 128, 64}, {0, 2048, 64}, {0, 2048, 128}}, attention);
  add("smallest_kernel", {{}}, smallest_kernel);
  return true;
}

[[maybe_unused]] const bool added = add_all();

}  // namespace
}  // namespace spillcast::kernels::cpu
