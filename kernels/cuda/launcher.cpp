#include "kernels/cuda/launcher.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "kernels/cuda/operations.hpp"

namespace spillcast::kernels::cuda {
namespace {

constexpr std::size_t workspace_alignment = 256;

std::int64_t rows_of(const auto& operation) {
  if constexpr (requires { operation.dy; }) {
    return operation.dy.rows;
  } else {
    return operation.y.rows;
  }
}
std::int64_t rows_of(const CrossEntropy& loss) {
  return loss.logits.rows;
}
std::int64_t rows_of(const Update& update) {
  return update.count;
}
std::int64_t rows_of(const Rotary& rotary) {
  return rotary.q.rows;
}
std::int64_t rows_of(const Route& route) {
  return route.scores.rows;
}
std::int64_t rows_of(const Argmax& argmax) {
  return argmax.x.rows;
}

}  // namespace

Launcher::Launcher(cudaStream_t stream, cublasHandle_t blas, std::span<std::byte> workspace) {
  if (workspace.size() < least_workspace_bytes ||
      reinterpret_cast<std::uintptr_t>(workspace.data()) % workspace_alignment != 0) {
    throw failure(
        "CUDA kernels", "the workspace is too small or misaligned",
        fmt::format("Give at least {} bytes, aligned to {}.", least_workspace_bytes, workspace_alignment));
  }
  const std::size_t half = workspace.size() / 2 / workspace_alignment * workspace_alignment;
  // Setting the stream drops the workspace, so it comes first.
  check(cublasSetStream(blas, stream), "cublasSetStream");
  check(cublasSetWorkspace(blas, workspace.data(), half), "cublasSetWorkspace");
  check(cublasSetMathMode(blas, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION), "cublasSetMathMode");
  queue_ = {stream, blas, workspace.data() + half, static_cast<std::int64_t>(half)};
}

void Launcher::run(const Kernel& kernel) const {
  std::visit(
      [this](const auto& operation) {
        if (rows_of(operation) > 0) enqueue(operation, queue_);
      },
      kernel);
}

void require_at_most(std::int64_t count, std::int64_t limit, const char* what) {
  if (count <= limit) return;
  throw bad_input("CUDA kernels", fmt::format("{} {} are more than the {} supported", count, what, limit),
                  "Run this model with --device cpu.");
}

}  // namespace spillcast::kernels::cuda
