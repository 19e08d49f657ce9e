#include "tests/kernels/cuda/twins.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/processor.hpp"

namespace spillcast::kernels::cuda {
namespace {

constexpr float untouched = 77;

}  // namespace

std::vector<float> Operands::random_values(std::int64_t count, float scale) {
  std::vector<float> values(count);
  for (float& value : values) value = scale * (static_cast<float>(random_() % 129) - 64) / 64;
  return values;
}

std::byte* Operands::place(Buffer& buffer) {
  if (!stream_) return buffer.host.data();
  buffer.device = allocate_device(buffer.host.size());
  check(cudaMemcpyAsync(buffer.device.get(), buffer.host.data(), buffer.host.size(), cudaMemcpyHostToDevice,
                        stream_),
        "cudaMemcpyAsync");
  return buffer.device.get();
}

std::byte* Operands::add(const std::vector<float>& values, Precision precision) {
  Buffer& buffer = buffers_.emplace_back(
      Buffer{std::vector<std::byte>(values.size() * bytes_of(precision)), {}, precision});
  cpu::narrow(values.data(), std::ssize(values), buffer.host.data(), precision);
  return place(buffer);
}

Output Operands::matrix(const std::vector<float>& values, std::int64_t columns) {
  const std::int64_t rows = std::ssize(values) / columns;
  const std::int64_t gap = layout_ == Layout::dense ? 0 : layout_ == Layout::view ? 8 : 1;
  const std::int64_t stride = gap + columns;
  std::vector<float> padded(rows * stride, untouched);
  for (std::int64_t row = 0; row < rows; ++row)
    std::copy_n(&values[row * columns], columns, &padded[row * stride + gap]);
  return {reinterpret_cast<float*>(add(padded, Precision::fp32)) + gap, rows, columns, stride};
}

Input Operands::input_of(const std::vector<float>& values, std::int64_t columns) {
  const Output made = matrix(values, columns);
  return {made.data, made.rows, made.columns, made.stride};
}

Input Operands::input(std::int64_t rows, std::int64_t columns, float scale) {
  return input_of(random_values(rows * columns, scale), columns);
}

Output Operands::output(std::int64_t rows, std::int64_t columns) {
  return matrix(std::vector<float>(rows * columns, untouched), columns);
}

void* Operands::cache(std::int64_t count, Precision precision) {
  const std::int64_t gap = layout_ == Layout::misaligned ? 1 : 0;
  return add(random_values(gap + count, 1), precision) + gap * bytes_of(precision);
}

Weights Operands::weights(std::int64_t count, Precision precision) {
  return {cache(count, precision), precision};
}

std::int32_t* Operands::integers(const std::vector<std::int32_t>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return reinterpret_cast<std::int32_t*>(place(buffers_.emplace_back(Buffer{{bytes.begin(), bytes.end()}})));
}

std::int32_t* Operands::indices(std::int64_t count, std::int32_t range) {
  std::vector<std::int32_t> values(count);
  for (std::int32_t& value : values) value = static_cast<std::int32_t>(random_() % range);
  return integers(values);
}

std::vector<std::vector<float>> Operands::contents() {
  std::vector<std::vector<float>> all;
  for (Buffer& buffer : buffers_) {
    if (stream_) {
      check(cudaMemcpyAsync(buffer.host.data(), buffer.device.get(), buffer.host.size(),
                            cudaMemcpyDeviceToHost, stream_),
            "cudaMemcpyAsync");
      check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
    }
    std::vector<float>& values =
        all.emplace_back(buffer.host.size() / bytes_of(buffer.precision.value_or(Precision::fp32)));
    if (buffer.precision) {
      cpu::widen({buffer.host.data(), *buffer.precision}, std::ssize(values), values.data());
    } else {
      std::copy_n(reinterpret_cast<const std::int32_t*>(buffer.host.data()), values.size(), values.begin());
    }
  }
  return all;
}

void CudaKernels::SetUp() {
  int devices = 0;
  if (!succeeded(cudaGetDeviceCount(&devices)) || devices == 0) GTEST_SKIP() << "there is no GPU";
  stream_ = make_stream();
  workspace_ = allocate_device(least_workspace_bytes);
  blas_ = make_blas();
  launcher_.emplace(stream_.get(), blas_.get(), std::span(workspace_.get(), least_workspace_bytes));
}

void CudaKernels::synchronize() {
  check(cudaStreamSynchronize(stream_.get()), "cudaStreamSynchronize");
}

void CudaKernels::expect_twins(Layout layout, const MakeKernel& make, float tolerance) {
  static cpu::Processor processor(1);
  Operands on_host(layout, nullptr);
  Operands on_device(layout, stream_.get());
  processor.run(make(on_host));
  launcher_->run(make(on_device));

  const std::vector<std::vector<float>> expected = on_host.contents();
  const std::vector<std::vector<float>> actual = on_device.contents();
  for (std::size_t buffer = 0; buffer < expected.size(); ++buffer) {
    const auto [wanted, got] = std::mismatch(
        expected[buffer].begin(), expected[buffer].end(), actual[buffer].begin(),
        [&](float a, float b) { return a == b || std::abs(a - b) <= tolerance * (1 + std::abs(a)); });
    ASSERT_TRUE(wanted == expected[buffer].end())
        << "layout " << static_cast<int>(layout) << ", buffer " << buffer << ", element "
        << wanted - expected[buffer].begin() << ": " << *got << " instead of " << *wanted;
  }
}

void CudaKernels::expect_twins(const MakeKernel& make, float tolerance) {
  for (const Layout layout : {Layout::dense, Layout::view, Layout::misaligned})
    expect_twins(layout, make, tolerance);
}

}  // namespace spillcast::kernels::cuda
