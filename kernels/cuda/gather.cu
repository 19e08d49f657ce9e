#include "kernels/cuda/gather.hpp"
#include "kernels/cuda/operations.hpp"
#include "kernels/cuda/reduce.cuh"

namespace spillcast::kernels::cuda {
namespace {

constexpr int threads = 256;
constexpr int thread_words = 4;
constexpr int piece_words = threads * thread_words;
/// With 16-byte words this keeps 1 MiB in flight, many times what PCIe needs to hide its latency, and leaves
/// most of the GPU to the kernels of other streams.
constexpr std::int64_t max_blocks = 64;

/// The row whose rank is `slot`: the last one with that many distinct indices below it.
__device__ int row_ranked(const int* ranks, int rows, std::int64_t slot) {
  int low = 0;
  for (int high = rows; high - low > 1;) {
    const int middle = (low + high) / 2;
    (ranks[middle] <= slot ? low : high) = middle;
  }
  return low;
}

template <class Word>
__global__ void __launch_bounds__(threads) gather_kernel(Gather gather, std::int64_t row_words) {
  int* ranks = shared_memory<int>();
  const int rows = static_cast<int>(gather.source_rows);
  if (gather.distinct) rank_distinct(gather.indices, gather.count, rows, ranks);
  const std::int64_t slots = gather.distinct ? ranks[rows] : gather.count;
  if (gather.copied_rows && blockIdx.x == 0 && threadIdx.x == 0)
    *gather.copied_rows = static_cast<int>(slots);

  const std::int64_t row_pieces = divide_up(row_words, piece_words);
  for (std::int64_t piece = blockIdx.x; piece < slots * row_pieces; piece += gridDim.x) {
    const std::int64_t slot = piece / row_pieces;
    const int row =
        gather.distinct ? row_ranked(ranks, rows, slot) : checked_index(gather.indices[slot], rows);
    const Word* source = static_cast<const Word*>(gather.source) + row * row_words;
    Word* destination = static_cast<Word*>(gather.slots) + slot * row_words;
    const std::int64_t first = piece % row_pieces * piece_words + threadIdx.x;
    Word words[thread_words] = {};
#pragma unroll
    for (int i = 0; i < thread_words; ++i) {
      if (first + i * threads < row_words) words[i] = source[first + i * threads];
    }
#pragma unroll
    for (int i = 0; i < thread_words; ++i) {
      if (first + i * threads < row_words) destination[first + i * threads] = words[i];
    }
  }
}

/// Copies in the widest of the given words that the addresses and the row's length allow.
template <class Word, class... Narrower>
void gather_words(const Gather& gather, cudaStream_t stream) {
  if constexpr (sizeof...(Narrower) > 0) {
    const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(gather.source) |
                                reinterpret_cast<std::uintptr_t>(gather.slots) | gather.row_bytes;
    if (bits % sizeof(Word) != 0) return gather_words<Narrower...>(gather, stream);
  }
  const std::int64_t row_words = gather.row_bytes / static_cast<std::int64_t>(sizeof(Word));
  const std::int64_t pieces = gather.count * divide_up(row_words, piece_words);
  const std::size_t shared_bytes = gather.distinct ? (gather.source_rows + 1) * sizeof(int) : 0;
  launch("gather", gather_kernel<Word>, {greater(lesser(pieces, max_blocks), 1), 1, threads, shared_bytes},
         stream, gather, row_words);
}

}  // namespace

void enqueue(const Gather& gather, cudaStream_t stream) {
  if (gather.distinct) require_at_most(gather.source_rows, max_experts, "experts");
  gather_words<uint4, std::uint32_t, std::uint8_t>(gather, stream);
}

}  // namespace spillcast::kernels::cuda
