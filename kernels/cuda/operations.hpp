#pragma once

#include "kernels/cuda/launcher.hpp"

/// What `Launcher::run` calls. Each takes an operation that has at least one row.
namespace spillcast::kernels::cuda {

void enqueue(const Embed& embed, const Queue& queue);
void enqueue(const AddPositions& add, const Queue& queue);
void enqueue(const Norm& norm, const Queue& queue);
void enqueue(const Matmul& matmul, const Queue& queue);
void enqueue(const Rotary& rotary, const Queue& queue);
void enqueue(const Attention& attention, const Queue& queue);
void enqueue(const Activate& activate, const Queue& queue);
void enqueue(const Add& add, const Queue& queue);
void enqueue(const Route& route, const Queue& queue);
void enqueue(const ExpertMatmul& matmul, const Queue& queue);
void enqueue(const MixExperts& mix, const Queue& queue);
void enqueue(const LastToken& last, const Queue& queue);
void enqueue(const Argmax& argmax, const Queue& queue);
void enqueue(const Assign& kernel, const Queue& queue);
void enqueue(const Convolve& kernel, const Queue& queue);
void enqueue(const BatchNorm& kernel, const Queue& queue);
void enqueue(const Pool& kernel, const Queue& queue);
void enqueue(const ConvolveInputGradient& kernel, const Queue& queue);
void enqueue(const ConvolveWeightGradient& kernel, const Queue& queue);
void enqueue(const MatmulWeightGradient& kernel, const Queue& queue);
void enqueue(const BiasGradient& kernel, const Queue& queue);
void enqueue(const BatchNormGradient& kernel, const Queue& queue);
void enqueue(const PoolGradient& kernel, const Queue& queue);
void enqueue(const ReluGradient& kernel, const Queue& queue);
void enqueue(const CrossEntropy& kernel, const Queue& queue);
void enqueue(const Update& kernel, const Queue& queue);

/// Throws if `count` of `what` is past the `limit` that a kernel was written for.
void require_at_most(std::int64_t count, std::int64_t limit, const char* what);

}  // namespace spillcast::kernels::cuda
