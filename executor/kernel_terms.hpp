#pragma once

#include "kernels/kernel.hpp"
#include "sim/model/graph.hpp"

namespace spillcast {

/// For the types that an executable graph holds.
constexpr kernels::Precision precision_of(const DataType& type) {
  if (type.encoding == Encoding::fp16) return kernels::Precision::fp16;
  return type.encoding == Encoding::bf16 ? kernels::Precision::bf16 : kernels::Precision::fp32;
}

constexpr kernels::Function function_of(Activation activation) {
  switch (activation) {
    case Activation::relu: return kernels::Function::relu;
    case Activation::gelu: return kernels::Function::gelu;
    case Activation::gelu_tanh: return kernels::Function::gelu_tanh;
    case Activation::silu: return kernels::Function::silu;
  }
  return {};
}

}  // namespace spillcast
