#include "sim/machine/convolution_time.hpp"

#include <algorithm>

namespace spillcast {

double ConvolutionShape::flops() const {
  const GemmShape product = as_gemm();
  return 2 * product.batch * product.m * static_cast<double>(product.n) * static_cast<double>(product.k);
}

GemmShape ConvolutionShape::as_gemm() const {
  const std::int64_t pixels = checked_product(batch, output_height * output_width);
  const std::int64_t patch = channels / groups * filter_height * filter_width;
  GemmShape product{.batch = static_cast<double>(groups),
                    .m = static_cast<double>(pixels),
                    .n = filters / groups,
                    .k = patch,
                    .weights = bits > 16 ? Encoding::fp32 : Encoding::fp16,
                    .weight_bits = bits,
                    .activation_bits = bits};
  if (pass == ConvolutionPass::input_gradient) std::swap(product.n, product.k);
  if (pass == ConvolutionPass::weight_gradient) {
    product.m = static_cast<double>(patch);
    product.k = pixels;
  }
  return product;
}

double ConvolutionShape::bytes() const {
  const auto area = [](std::int64_t count, std::int64_t rows, std::int64_t columns) {
    return static_cast<double>(count) * static_cast<double>(rows) * static_cast<double>(columns);
  };
  // A stride longer than the filter skips whole lines. Their gradient is still written.
  const std::int64_t lines =
      pass == ConvolutionPass::input_gradient ? height : std::min(height, output_height * filter_height);
  const double images = area(channels, lines, width) + area(filters, output_height, output_width);
  return (static_cast<double>(batch) * images +
          area(filters, channels / groups, filter_height * filter_width)) *
         bits / 8;
}

}  // namespace spillcast
