#include <cmath>

#include "tests/kernels/cuda/twins.hpp"
#include "tests/support/errors.hpp"

namespace spillcast::kernels::cuda {
namespace {

/// Less than a warp, odd, and more than one block of wide packs.
constexpr std::int64_t widths[] = {1, 8, 67, 1100};

TEST_F(CudaKernels, Embed) {
  for (const std::int64_t width : widths) {
    for (const Precision precision : precisions) {
      expect_twins([&](Operands& o) {
        return Embed{o.indices(5, 9), o.weights(9 * width, precision), 1.5F, o.output(5, width)};
      });
      expect_twins([&](Operands& o) {
        return Embed{nullptr, o.weights(2 * width, precision), 1, o.output(2, width)};
      });
    }
  }
}

TEST_F(CudaKernels, AddPositions) {
  for (const std::int64_t width : widths) {
    for (const Precision precision : precisions) {
      expect_twins([&](Operands& o) {
        return AddPositions{o.input(6, width), o.weights(5 * width, precision), 2, 3, o.output(6, width)};
      });
    }
  }
}

TEST_F(CudaKernels, Norm) {
  for (const std::int64_t width : widths) {
    for (const Precision precision : precisions) {
      for (const bool centered : {false, true}) {
        expect_twins([&](Operands& o) {
          return Norm{o.input(2, 2 * width),
                      o.weights(width, precision),
                      centered ? o.weights(width, precision) : Weights{},
                      width,
                      1e-5F,
                      centered,
                      o.output(2, 2 * width)};
        });
      }
    }
  }
}

TEST_F(CudaKernels, NormOfARowThatFillsTheLargestBlock) {
  expect_twins([](Operands& o) {
    return Norm{o.input(1, 9000), o.weights(9000, Precision::fp16), {}, 9000, 1e-6F, true, o.output(1, 9000)};
  });
}

TEST_F(CudaKernels, Rotary) {
  for (const auto& [head, turned] : {std::pair{16, 16}, {16, 8}, {7, 6}, {10, 10}, {8, 0}}) {
    expect_twins([head = head, turned = turned](Operands& o) {
      return Rotary{o.input(6, 3 * head),  o.input(6, head), o.input(1, head).data, head, turned, 5000, 3,
                    o.output(6, 3 * head), o.output(6, head)};
    });
  }
}

TEST_F(CudaKernels, Activate) {
  for (const std::int64_t width : widths) {
    for (const Function function : {Function::relu, Function::gelu, Function::gelu_tanh, Function::silu}) {
      expect_twins([&](Operands& o) {
        return Activate{o.input(3, width, 4), {}, function, o.output(3, width)};
      });
      expect_twins([&](Operands& o) {
        return Activate{o.input(3, width, 128), o.input(3, width), function, o.output(3, width)};
      });
    }
  }
}

TEST_F(CudaKernels, AddMixAndLastToken) {
  for (const std::int64_t width : widths) {
    expect_twins(
        [&](Operands& o) {
          return Add{o.input(3, width), o.input(3, width), o.output(3, width)};
        },
        0);
    expect_twins([&](Operands& o) {
      return MixExperts{o.input(3, 3 * width), o.input(3, 3), o.output(3, width)};
    });
    expect_twins([&](Operands& o) { return LastToken{o.input(6, width), o.output(2, width)}; }, 0);
  }
}

TEST_F(CudaKernels, MoreRowsThanAGridIsHigh) {
  expect_twins(
      Layout::dense,
      [](Operands& o) {
        return Add{o.input(65'600, 1), o.input(65'600, 1), o.output(65'600, 1)};
      },
      0);
}

TEST_F(CudaKernels, NoRowsIsNoWork) {
  launcher_->run(LastToken{});
  launcher_->run(Attention{});
  EXPECT_EQ(cudaStreamQuery(stream_.get()), cudaSuccess);
}

// With only 129 different values, the longer rows are full of ties.
TEST_F(CudaKernels, Argmax) {
  for (const std::int64_t width : {1, 8, 67, 1100, 50'257}) {
    expect_twins([&](Operands& o) { return Argmax{o.input(2, width), o.integers({-1, -1})}; }, 0);
  }
  expect_twins(
      [](Operands& o) {
        return Argmax{o.input_of({-INFINITY, -INFINITY, -3, -2}, 2), o.integers({-1, -1})};
      },
      0);
}

TEST_F(CudaKernels, Route) {
  for (const auto& [experts, used] : {std::pair{1, 1}, {8, 2}, {61, 6}, {256, 40}}) {
    for (const bool normalize : {false, true}) {
      expect_twins([&, experts = experts, used = used](Operands& o) {
        return Route{o.input(3, experts, 4), normalize, o.indices(3 * used, 1), o.output(3, used)};
      });
    }
  }
}

TEST_F(CudaKernels, ScoresOfNanStillGiveIndicesInRange) {
  Operands o(Layout::dense, stream_.get());
  const Input scores = o.input_of({NAN, NAN, NAN}, 3);
  launcher_->run(Route{scores, true, o.integers({-1, -1}), o.output(1, 2)});
  launcher_->run(Argmax{scores, o.integers({-1})});
  const auto contents = o.contents();
  EXPECT_THAT(contents[1], testing::ElementsAre(0, 1));
  EXPECT_THAT(contents[3], testing::ElementsAre(0));
}

}  // namespace
}  // namespace spillcast::kernels::cuda
