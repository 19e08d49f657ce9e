#include "kernels/cuda/gather.hpp"

#include <cstring>

#include "tests/kernels/cuda/twins.hpp"
#include "tests/support/errors.hpp"

namespace spillcast::kernels::cuda {
namespace {

class CudaGather : public CudaKernels {
 protected:
  static constexpr std::int64_t source_rows = 40;

  /// Gathers from registered host memory, and expects the slots to hold `rows` and nothing else.
  void expect_rows(const std::vector<std::int32_t>& indices, bool distinct,
                   const std::vector<std::int32_t>& rows) {
    for (const std::int64_t row_bytes : {1, 6, 12, 48, 20'000}) {
      std::vector<unsigned char> source(source_rows * row_bytes);
      for (std::size_t i = 0; i < source.size(); ++i) source[i] = static_cast<unsigned char>(i % 251 + 1);
      std::vector<unsigned char> expected(indices.size() * row_bytes);
      for (std::size_t slot = 0; slot < rows.size(); ++slot) {
        std::memcpy(&expected[slot * row_bytes], &source[rows[slot] * row_bytes], row_bytes);
      }

      const Registration registration = try_register(source.data(), source.size(), false);
      if (!registration) GTEST_SKIP() << "this system does not register host memory";
      Operands o(Layout::dense, stream_.get());
      const DeviceMemory slots = allocate_device(expected.size());
      check(cudaMemsetAsync(slots.get(), 0, expected.size(), stream_.get()), "cudaMemsetAsync");
      enqueue(Gather{device_address(source.data()), source_rows, row_bytes, o.integers(indices),
                     std::ssize(indices), distinct, slots.get(), o.integers({-1})},
              stream_.get());

      std::vector<unsigned char> actual(expected.size());
      check(cudaMemcpyAsync(actual.data(), slots.get(), actual.size(), cudaMemcpyDeviceToHost, stream_.get()),
            "cudaMemcpyAsync");
      synchronize();
      EXPECT_TRUE(actual == expected) << "rows of " << row_bytes << " bytes";
      EXPECT_THAT(o.contents().back(), testing::ElementsAre(rows.size()));
    }
  }
};

TEST_F(CudaGather, CopiesOneRowForEachIndex) {
  expect_rows({39, 0, 7, 7}, false, {39, 0, 7, 7});
  const std::vector<std::int32_t> more_than_blocks(70, 3);
  expect_rows(more_than_blocks, false, more_than_blocks);
}

TEST_F(CudaGather, CopiesDistinctRowsInRisingOrder) {
  expect_rows({39, 7, 0, 7, 33, 39}, true, {0, 7, 33, 39});
  expect_rows({5, 5}, true, {5});
}

}  // namespace
}  // namespace spillcast::kernels::cuda
