#include "executor/probes/kernel_probes.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "executor/kernel_terms.hpp"
#include "kernels/cpu/product.hpp"

namespace spillcast {
namespace {

/// The buffer is the pool, then two inputs and two outputs of this size each.
constexpr Bytes operand_bytes = 16 * mib;
constexpr Bytes pool_bytes = KernelProbes::buffer_bytes - 4 * operand_bytes;
constexpr std::int64_t rotary_columns = 64;
constexpr int most_rounds = 5;
constexpr double least_seconds_for_networks = 5;

}  // namespace

KernelProbes::KernelProbes(Device& device, BufferId buffer, StreamKind reader)
    : device_(device), on_gpu_(on_gpu(reader)), base_(device.address(buffer)) {
  // These bytes are an ordinary small number in fp32, fp16 and bf16 alike.
  const std::vector<std::byte> filling(operand_bytes, std::byte{0x3c});
  for (Bytes offset = 0; offset < buffer_bytes; offset += operand_bytes)
    device.upload(base_ + offset, filling);
  const std::vector<float> frequencies(rotary_columns / 2, 0.01F);
  frequencies_ =
      reinterpret_cast<const float*>(device.constant(reader, std::as_bytes(std::span(frequencies))));
  const std::vector<std::byte> zeros(sizeof(std::int32_t) * most_samples * most_samples);
  labels_ = reinterpret_cast<const std::int32_t*>(device.constant(reader, zeros));
}

std::byte* KernelProbes::cold(Bytes bytes) {
  if (cursor_ + bytes > pool_bytes) cursor_ = 0;
  return base_ + std::exchange(cursor_, cursor_ + round_up(bytes, disk_block));
}

kernels::Input KernelProbes::input(std::int64_t rows, std::int64_t columns, int which) const {
  return {reinterpret_cast<const float*>(base_ + pool_bytes + which * operand_bytes), rows, columns, columns};
}

kernels::Output KernelProbes::output(std::int64_t rows, std::int64_t columns, int which) const {
  return {reinterpret_cast<float*>(base_ + pool_bytes + (2 + which) * operand_bytes), rows, columns, columns};
}

KernelProbes::Probe KernelProbes::matmul(const DataType& type, bool transposed, std::int64_t m,
                                         std::int64_t n, std::int64_t k) {
  const GemmShape shape{1, static_cast<double>(m), n, k, type.encoding};
  return {point_of(shape, {.attributes = {.transposed = transposed}}), [=, this]() -> Task {
            return Compute{kernels::Matmul{
                input(m, k), {cold(type.bytes_of(n * k)), precision_of(type)}, {}, transposed, output(m, n)}};
          }};
}

KernelProbes::Probe KernelProbes::attention(const DataType& cache, bool grouped, std::int64_t tokens,
                                            std::int64_t past) {
  // Older families have narrow heads of their own, and newer ones wide heads in groups.
  const std::int64_t heads = 16;
  const std::int64_t kv_heads = grouped ? 4 : heads;
  const std::int64_t width = grouped ? 128 : 64;
  const AttentionShape shape{1, heads, kv_heads, width, width, width, tokens, past + tokens, 0, cache.bits()};
  return {point_of(shape, {}), [=, this]() -> Task {
            const kernels::Input kv = input(tokens, kv_heads * width, 1);
            return Compute{kernels::Attention{input(tokens, heads * width), kv, kv,
                                              cold(cache.bytes_of(2 * kv.columns * (past + tokens))),
                                              precision_of(cache), past + tokens, past, tokens, width, 0,
                                              0.1F, output(tokens, heads * width)}};
          }};
}

KernelProbes::Probe KernelProbes::elementwise(OperationKind kind, Activation activation, std::int64_t rows,
                                              std::int64_t columns) {
  using namespace kernels;
  const Input x = input(rows, columns);
  const Input other = input(rows, columns, 1);
  const Output y = output(rows, columns);
  const Weights weight{base_};
  Kernel kernel = Add{x, other, y};
  if (kind == OperationKind::activate) {
    kernel = Activate{x, activation == Activation::silu ? other : Input{}, function_of(activation), y};
  } else if (kind == OperationKind::rotary) {
    kernel = Rotary{x, input(rows, columns / 2, 1), frequencies_, rotary_columns, rotary_columns, 7, rows,
                    y, output(rows, columns / 2, 1)};
  } else if (kind == OperationKind::argmax) {
    kernel = Argmax{x, reinterpret_cast<std::int32_t*>(y.data)};
  } else if (kind != OperationKind::add) {
    const bool centered = kind == OperationKind::layer_norm;
    kernel = Norm{x, weight, centered ? weight : Weights{}, columns, 1e-5F, centered, y};
  }
  return {point_of(ElementwiseShape{rows, columns}, {.kind = kind, .attributes = {.activation = activation}}),
          [kernel]() -> Task { return Compute{kernel}; }};
}

// It takes larger shapes to fill a GPU.
void KernelProbes::add_large(std::vector<Probe>& probes) {
  for (const DataType& type : {types::fp32, types::fp16, types::bf16}) {
    for (const std::int64_t m : {1, 2, 4, 8, 16, 32, 33, 64, 256, 512})
      probes.push_back(matmul(type, false, m, 8192, 4096));
    for (const auto& [n, k] : {std::pair{384, 384}, {2304, 768}, {4096, 2048}})
      probes.push_back(matmul(type, false, 512, n, k));
  }
  for (const bool grouped : {false, true}) {
    for (const auto& [tokens, past] : {std::pair{1, 8192}, {512, 1024}, {2048, 0}})
      probes.push_back(attention(types::fp16, grouped, tokens, past));
  }
}

std::vector<KernelProbes::Probe> KernelProbes::all() {
  std::vector<Probe> probes;
  for (const auto& [type, transposed] :
       {std::pair{types::fp32, false}, {types::fp16, false}, {types::bf16, false}, {types::fp32, true}}) {
    // The CPU's product changes method at a number of rows, and its time steps there.
    const std::int64_t step = transposed ? kernels::cpu::most_swept_rows : kernels::cpu::most_dotted_rows;
    for (const std::int64_t m : std::set<std::int64_t>{1, 2, 4, 8, 16, step, step + 1, 64, 256}) {
      for (const auto& [n, k] : {std::pair{384, 384}, {2304, 768}, {4096, 2048}})
        probes.push_back(matmul(type, transposed, m, n, k));
    }
  }
  if (on_gpu_) add_large(probes);
  for (const DataType& cache : {types::fp16, types::fp32}) {
    for (const bool grouped : {false, true}) {
      for (const auto& [tokens, past] :
           {std::pair{1, 16}, {1, 128}, {1, 1024}, {32, 0}, {32, 256}, {128, 0}, {128, 256}, {512, 0}}) {
        probes.push_back(attention(cache, grouped, tokens, past));
      }
    }
  }
  for (const std::int64_t rows : {1, 16, 256}) {
    for (const std::int64_t columns : {768, 8192}) {
      for (const OperationKind kind : {OperationKind::add, OperationKind::layer_norm, OperationKind::rms_norm,
                                       OperationKind::rotary, OperationKind::argmax}) {
        probes.push_back(elementwise(kind, {}, rows, columns));
      }
      for (const Activation activation :
           {Activation::relu, Activation::gelu, Activation::gelu_tanh, Activation::silu}) {
        probes.push_back(elementwise(OperationKind::activate, activation, rows, columns));
      }
    }
  }
  return probes;
}

MeasuredKernels KernelProbes::measure(Bench& bench, StreamId stream, double seconds, Status& status) {
  std::vector<Probe> probes = all();
  if (seconds >= least_seconds_for_networks) add_networks(probes);
  seconds -= device_.now();
  std::vector<std::vector<double>> times(probes.size());
  status.begin("Timing kernels", static_cast<std::int64_t>(1000 * seconds));
  if (device_.needs_warm_up()) {
    for (const Probe& probe : probes) bench.time(stream, probe.tasks, 0);
  }
  const double start = device_.now();
  for (int round = 0; round < most_rounds; ++round) {
    if (round > 0 && (device_.now() - start) * (round + 1) / round > seconds) break;
    for (std::size_t index = 0; index < probes.size(); ++index) {
      times[index].push_back(bench.time(stream, probes[index].tasks, probes[index].seconds));
      status.done = static_cast<std::int64_t>(1000 * (device_.now() - start));
    }
  }
  MeasuredKernels kernels;
  for (std::size_t index = 0; index < probes.size(); ++index) {
    const KernelPoint& point = probes[index].point;
    kernels.tables[point.table].push_back({point.rows, point.size, std::max(median(times[index]), 1e-9)});
  }
  for (auto& [name, samples] : kernels.tables) std::ranges::sort(samples);
  return kernels;
}

}  // namespace spillcast
