#include "sim/machine/convolution_time.hpp"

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

KernelTime kernel_time(const Gpu& gpu, const ConvolutionShape& shape, const KernelConstants& constants) {
  return kernel_time(gpu, shape.as_gemm(), constants);
}

KernelTime kernel_time(const Cpu& cpu, const ConvolutionShape& shape) {
  return kernel_time(cpu, shape.as_gemm());
}

}  // namespace spillcast
