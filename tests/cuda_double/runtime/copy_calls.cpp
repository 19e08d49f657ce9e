#include <cstring>

#include "tests/cuda_double/runtime/context.hpp"

using namespace spillcast::cuda_double;

namespace {

/// One end of a copy: rows that lie `pitch` bytes apart.
struct End {
  const void* address = nullptr;
  std::size_t pitch = 0;
  std::byte* bytes = nullptr;
  MemoryKind kind = MemoryKind::pageable;
  bool read_only = false;

  /// Fills in the rest. False if the rows are not all in one piece of memory.
  bool locate(const MemoryMap& memory, std::size_t width, std::size_t height) {
    const std::size_t extent = (height - 1) * pitch + width;
    const Region* region = memory.find(address);
    bytes = static_cast<std::byte*>(const_cast<void*>(address));
    if (!region) return address && pitch >= width && !memory.overlaps(address, extent);
    const bool inside = bytes + extent <= region->start + region->bytes;
    bytes = region->behind(address);
    kind = region->kind();
    read_only = region->read_only;
    return inside && pitch >= width;
  }

  bool on_host() const { return kind == MemoryKind::pageable || kind == MemoryKind::pinned; }
  bool suits(bool device_side) const { return kind == MemoryKind::managed || on_host() != device_side; }
};

bool direction_suits(cudaMemcpyKind kind, const End& to, const End& from) {
  return kind == cudaMemcpyDefault ||
         (to.suits(kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice) &&
          from.suits(kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice));
}

enum class Mode : bool { blocking, async };

cudaError_t copy(Context& state, End to, End from, std::size_t width, std::size_t height, cudaMemcpyKind kind,
                 cudaStream_t stream, Mode mode) {
  if (width == 0 || height == 0) return cudaSuccess;
  if (!to.locate(state.memory, width, height) || !from.locate(state.memory, width, height)) {
    return state.misuse(cudaErrorInvalidValue, "the copy runs past the end of its memory");
  }
  if (!direction_suits(kind, to, from))
    return state.misuse(cudaErrorInvalidValue, "a pointer is on the wrong side");
  if (to.read_only) return state.misuse(cudaErrorInvalidValue, "the destination is read-only");

  bool wait = to.on_host() && from.on_host();
  std::shared_ptr<std::vector<std::byte>> staged;
  if (mode == Mode::async) {
    // With pageable memory a program may rely on neither blocking nor overlap, so it gets either.
    const bool pageable = to.kind == MemoryKind::pageable || from.kind == MemoryKind::pageable;
    wait = wait || (pageable && state.scheduler.random() % 2 == 0);
  } else if (from.kind == MemoryKind::pageable && !to.on_host()) {
    // The call returns once the source is staged; the transfer may still be to come.
    state.enqueue(stream, {}, {}, true);
    staged = std::make_shared<std::vector<std::byte>>(from.bytes, from.bytes + width);
    from.bytes = staged->data();
  } else {
    wait = to.kind != MemoryKind::device || from.kind != MemoryKind::device;
  }
  const auto move_rows = [to, from, width, height, staged] {
    for (std::size_t row = 0; row < height; ++row) {
      std::memcpy(to.bytes + row * to.pitch, from.bytes + row * from.pitch, width);
    }
  };
  return state.enqueue(
      stream, {move_rows},
      Report{.kind = Report::Kind::copy, .bytes = width * height, .from = from.kind, .to = to.kind}, wait);
}

cudaError_t fill(Context& state, void* address, int value, std::size_t count, cudaStream_t stream) {
  if (count == 0) return cudaSuccess;
  End to{address, count};
  if (!to.locate(state.memory, count, 1) || to.kind == MemoryKind::pageable || to.read_only) {
    return state.misuse(cudaErrorInvalidValue, "the range is not memory that the device can write");
  }
  return state.enqueue(stream, {[=] { std::memset(to.bytes, value, count); }},
                       Report{.kind = Report::Kind::fill, .bytes = count, .to = to.kind});
}

}  // namespace

cudaError_t cudaMemcpy(void* dst, const void* src, std::size_t count, cudaMemcpyKind kind) {
  return call(__func__, [&](Context& state) {
    return copy(state, {dst, count}, {src, count}, count, 1, kind, nullptr, Mode::blocking);
  });
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, std::size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return call(__func__, [&](Context& state) {
    return copy(state, {dst, count}, {src, count}, count, 1, kind, stream, Mode::async);
  });
}

cudaError_t cudaMemcpy2DAsync(void* dst, std::size_t dpitch, const void* src, std::size_t spitch,
                              std::size_t width, std::size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return call(__func__, [&](Context& state) {
    return copy(state, {dst, dpitch}, {src, spitch}, width, height, kind, stream, Mode::async);
  });
}

cudaError_t cudaMemset(void* devPtr, int value, std::size_t count) {
  return call(__func__, [&](Context& state) { return fill(state, devPtr, value, count, nullptr); });
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, std::size_t count, cudaStream_t stream) {
  return call(__func__, [&](Context& state) { return fill(state, devPtr, value, count, stream); });
}
