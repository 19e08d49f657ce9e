#pragma once

#include <vector>

#include "kernels/image_kernels.hpp"

namespace spillcast::kernels {

constexpr Axis axis_of(int inputs, int taps, int step = 1, int padding = 0, int dilation = 1) {
  return {inputs,  (inputs + 2 * padding - (taps - 1) * dilation - 1) / step + 1, taps, step, padding,
          dilation};
}

/// Each has its own number of channels, and together they pass every limit of a block.
inline std::vector<Convolution> tested_convolutions() {
  return {{{axis_of(7, 3, 1, 1), axis_of(7, 3, 1, 1)}, 1, 40, 7},
          {{axis_of(9, 7, 2, 3), axis_of(37, 7, 2, 3)}, 1, 3, 5},
          {{axis_of(6, 3, 2, 1), axis_of(150, 3, 2, 1)}, 2, 2, 3},
          {{axis_of(4, 1, 2), axis_of(3, 1, 2)}, 1, 200, 20},
          {{axis_of(3, 3, 1, 1), axis_of(2, 3, 1, 1)}, 1, 4, 200},
          {{axis_of(11, 3, 2, 2, 2), axis_of(23, 2, 3, 0, 2)}, 3, 1, 2},
          {{axis_of(2, 3, 3, 4, 3), axis_of(20, 5)}, 1, 5, 17},
          {{axis_of(15, 15, 1, 1), axis_of(14, 14)}, 1, 6, 2}};
}

}  // namespace spillcast::kernels
