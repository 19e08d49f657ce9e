// The shapes are those of Llama 3 8B, and of Qwen3-30B-A3B for the experts.
#include <algorithm>

#include "base/error.hpp"
#include "benchmarks/kernels/cuda/bench.hpp"
#include "kernels/cuda/gather.hpp"

namespace spillcast::kernels::cuda {
namespace {

constexpr std::int64_t width = 4096;
constexpr std::int64_t key_width = 1024;
constexpr std::int64_t head_width = 128;
constexpr std::int64_t inner_width = 14'336;
constexpr std::int64_t vocabulary = 128'256;
constexpr std::int64_t experts = 128;
constexpr std::int64_t used = 8;
constexpr std::int64_t expert_inputs = 2048;
constexpr std::int64_t expert_outputs = 768;

void embed(Bench& b, std::int64_t tokens) {
  b.measure(Embed{b.indices(tokens, static_cast<int>(tokens)), b.weights(tokens * width), 1,
                  b.output(tokens, width)});
}

void add_positions(Bench& b, std::int64_t tokens) {
  b.measure(
      AddPositions{b.input(tokens, width), b.weights(tokens * width), 0, tokens, b.output(tokens, width)});
}

void norm(Bench& b, std::int64_t tokens) {
  b.measure(Norm{b.input(tokens, width), b.weights(width), {}, width, 1e-5F, false, b.output(tokens, width)});
}

template <Precision precision>
void matmul(Bench& b, std::int64_t tokens) {
  static const double peak = precision == Precision::fp32 ? 0 : b.product_flops(precision);
  b.measure(Matmul{b.input(tokens, width),
                   b.weights(width * inner_width, precision),
                   {},
                   false,
                   b.output(tokens, inner_width)},
            2.0 * tokens * width * inner_width, peak);
}

void rotary(Bench& b, std::int64_t tokens) {
  b.measure(Rotary{b.input(tokens, width), b.input(tokens, key_width), b.input(1, head_width / 2).data,
                   head_width, head_width, 0, tokens, b.output(tokens, width), b.output(tokens, key_width)});
}

void attention(Bench& b, std::int64_t past, std::int64_t tokens) {
  const std::int64_t slots = past + tokens;
  const std::int64_t scores = tokens * past + tokens * (tokens + 1) / 2;
  b.measure(Attention{b.input(tokens, width), b.input(tokens, key_width), b.input(tokens, key_width),
                      b.memory(slots * 2 * key_width * bytes_of(Precision::fp16)), Precision::fp16, slots,
                      past, tokens, head_width, 0, 0.1F, b.output(tokens, width)},
            4.0 * scores * width);
}

void prefill_attention(Bench& b, std::int64_t tokens) {
  attention(b, 0, tokens);
}

void decode_attention(Bench& b, std::int64_t past) {
  attention(b, past, 1);
}

void activate(Bench& b, std::int64_t tokens) {
  b.measure(Activate{b.input(tokens, inner_width), b.input(tokens, inner_width), Function::silu,
                     b.output(tokens, inner_width)});
}

void add(Bench& b, std::int64_t tokens) {
  b.measure(Add{b.input(tokens, width), b.input(tokens, width), b.output(tokens, width)});
}

void route(Bench& b, std::int64_t tokens) {
  b.measure(Route{b.input(tokens, experts), true, b.indices(tokens * used, 1), b.output(tokens, used)});
}

void expert_matmul(Bench& b, std::int64_t tokens) {
  const std::int64_t distinct = std::min(tokens * used, experts);
  b.measure(ExpertMatmul{b.input(tokens, expert_inputs), b.indices(tokens * used, experts), used, experts,
                         b.weights(distinct * expert_inputs * expert_outputs), expert_inputs, true,
                         b.output(tokens, used * expert_outputs)},
            2.0 * tokens * used * expert_inputs * expert_outputs);
}

void mix_experts(Bench& b, std::int64_t tokens) {
  b.measure(MixExperts{b.input(tokens, used * expert_inputs), b.input(tokens, used),
                       b.output(tokens, expert_inputs)});
}

void last_token(Bench& b, std::int64_t sequences) {
  b.discount(sequences * width * bytes_of(Precision::fp32));
  b.measure(LastToken{b.input(2 * sequences, width), b.output(sequences, width)});
}

void argmax(Bench& b, std::int64_t sequences) {
  b.measure(Argmax{b.input(sequences, vocabulary), b.indices(sequences, 1)});
}

/// Its roof is the copy engine's time for the same bytes.
void gather_experts(Bench& b, std::int64_t count) {
  constexpr std::int64_t row_bytes = expert_inputs * expert_outputs * bytes_of(Precision::fp16);
  const PinnedMemory source = try_allocate_pinned(count * row_bytes);
  if (!source) throw failure("gather", "skipped: the system refused to pin memory", "");
  const Gather gather{
      device_address(source.get()), count, row_bytes, b.indices(count, static_cast<int>(count)), count, true,
      b.memory(count * row_bytes)};
  const double copy_seconds = b.best_seconds([&] {
    check(cudaMemcpyAsync(gather.slots, source.get(), count * row_bytes, cudaMemcpyHostToDevice, b.stream()),
          "cudaMemcpyAsync");
  });
  b.measure([&] { enqueue(gather, b.stream()); }, copy_seconds);
}

[[maybe_unused]] const bool added[] = {
    add_benchmark("embed", {1, 2048}, embed),
    add_benchmark("add_positions", {1, 2048}, add_positions),
    add_benchmark("norm", {1, 2048}, norm),
    add_benchmark("matmul_fp32", {1, 2048}, matmul<Precision::fp32>),
    add_benchmark("matmul_fp16", {1, 32, 2048}, matmul<Precision::fp16>),
    add_benchmark("matmul_bf16", {1, 32, 2048}, matmul<Precision::bf16>),
    add_benchmark("rotary", {1, 2048}, rotary),
    add_benchmark("prefill_attention", {512, 4096}, prefill_attention),
    add_benchmark("decode_attention", {512, 32'768}, decode_attention),
    add_benchmark("activate", {1, 2048}, activate),
    add_benchmark("add", {1, 2048}, add),
    add_benchmark("route", {1, 2048}, route),
    add_benchmark("expert_matmul", {1, 32, 2048}, expert_matmul),
    add_benchmark("mix_experts", {1, 2048}, mix_experts),
    add_benchmark("last_token", {1, 256}, last_token),
    add_benchmark("argmax", {1, 256}, argmax),
    add_benchmark("gather_experts", {8}, gather_experts),
};

}  // namespace
}  // namespace spillcast::kernels::cuda
