#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "kernels/cuda/launch.cuh"
#include "kernels/kernel.hpp"

/// Loads and stores of several neighbouring elements in one instruction, converted to and from fp32.
namespace spillcast::kernels::cuda {

inline constexpr int wide = 4;

template <int count, class Element = float>
struct alignas(count * sizeof(Element)) Pack {
  Element at[count];
};

__device__ __forceinline__ float widen(float value) {
  return value;
}
__device__ __forceinline__ float widen(__half value) {
  return __half2float(value);
}
__device__ __forceinline__ float widen(__nv_bfloat16 value) {
  return __bfloat162float(value);
}

__device__ __forceinline__ void narrow(float value, float& result) {
  result = value;
}
__device__ __forceinline__ void narrow(float value, __half& result) {
  result = __float2half_rn(value);
}
__device__ __forceinline__ void narrow(float value, __nv_bfloat16& result) {
  result = __float2bfloat16_rn(value);
}

/// The built-in type of a pack's size. A pack of 16-bit classes would be copied member by member.
template <int bytes>
using Bits = std::conditional_t<
    bytes == 16, uint4,
    std::conditional_t<bytes == 8, uint2, std::conditional_t<bytes == 4, std::uint32_t, std::uint16_t>>>;

template <int count, class Element>
__device__ __forceinline__ Pack<count> load(const Element* source) {
  const auto bits = *reinterpret_cast<const Bits<count * sizeof(Element)>*>(source);
  Pack<count, Element> stored;
  memcpy(static_cast<void*>(&stored), &bits, sizeof bits);
  Pack<count> values;
#pragma unroll
  for (int i = 0; i < count; ++i) values.at[i] = widen(stored.at[i]);
  return values;
}

template <int count, class Element>
__device__ __forceinline__ void store(Element* destination, const Pack<count>& values) {
  Pack<count, Element> stored;
#pragma unroll
  for (int i = 0; i < count; ++i) narrow(values.at[i], stored.at[i]);
  Bits<count * sizeof(Element)> bits;
  memcpy(&bits, &stored, sizeof bits);
  *reinterpret_cast<decltype(bits)*>(destination) = bits;
}

template <int count>
__device__ __forceinline__ Pack<count> load(const Weights& weights, std::int64_t index) {
  switch (weights.precision) {
    case Precision::fp16: return load<count>(static_cast<const __half*>(weights.data) + index);
    case Precision::bf16: return load<count>(static_cast<const __nv_bfloat16*>(weights.data) + index);
    default: return load<count>(static_cast<const float*>(weights.data) + index);
  }
}

template <int count>
__device__ __forceinline__ void store(void* data, Precision precision, std::int64_t index,
                                      const Pack<count>& values) {
  switch (precision) {
    case Precision::fp16: return store(static_cast<__half*>(data) + index, values);
    case Precision::bf16: return store(static_cast<__nv_bfloat16*>(data) + index, values);
    default: return store(static_cast<float*>(data) + index, values);
  }
}

/// sum += factor * values
template <int count>
__device__ __forceinline__ void add_scaled(Pack<count>& sum, float factor, const Pack<count>& values) {
#pragma unroll
  for (int i = 0; i < count; ++i) sum.at[i] += factor * values.at[i];
}

/// sum += a . b
template <int count>
__device__ __forceinline__ void add_dot(float& sum, const Pack<count>& a, const Pack<count>& b) {
#pragma unroll
  for (int i = 0; i < count; ++i) sum += a.at[i] * b.at[i];
}

inline bool fits_wide(std::int64_t columns) {
  return columns % wide == 0;
}
inline bool fits_wide(const Weights& weights) {
  return reinterpret_cast<std::uintptr_t>(weights.data) % (wide * bytes_of(weights.precision)) == 0;
}
template <class Element>
bool fits_wide(const Matrix<Element>& matrix) {
  return fits_wide(Weights{matrix.data}) && fits_wide(matrix.columns) && fits_wide(matrix.stride);
}

/// Whether every address and length allows wide packs. A GPU faults on a misaligned one.
template <class... Operands>
bool all_wide(const Operands&... operands) {
  return (fits_wide(operands) && ...);
}

}  // namespace spillcast::kernels::cuda
