#include "tests/cuda_double/runtime/context.hpp"

#include <dlfcn.h>

#include <chrono>
#include <cstdlib>

namespace spillcast::cuda_double {
namespace {

thread_local Report call_in_hand;

/// As the driver does when it starts.
void load_injected_library() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  void* library = path ? dlopen(path, RTLD_NOW) : nullptr;
  void* initialize = library ? dlsym(library, "InitializeInjection") : nullptr;
  if (initialize) reinterpret_cast<int (*)()>(initialize)();
}

cudaError_t planned_failure(Context& state, std::string_view function) {
  if (!state.calls_before_failure) return cudaSuccess;
  if (!state.failing_function.empty() && state.failing_function != function) return cudaSuccess;
  if ((*state.calls_before_failure)-- > 0) return cudaSuccess;
  state.calls_before_failure.reset();
  state.call_failed = true;
  const bool allocates = function.starts_with("cudaMalloc") || function == "cudaHostAlloc" ||
                         function == "cudaHostRegister" || function == "cublasCreate";
  return allocates ? cudaErrorMemoryAllocation : cudaErrorUnknown;
}

cudaError_t standing_failure(Context& state) {
  if (Scheduler::in_host_function())
    return state.misuse(cudaErrorNotPermitted, "called from a host function");
  // A runtime works with any driver of its own major version.
  if (state.card.driver_version / 1000 < CUDART_VERSION / 1000) return cudaErrorInsufficientDriver;
  return state.card.device_count == 0 ? cudaErrorNoDevice : state.sticky_error;
}

/// Stream 0 waits for all blocking streams, and they for it.
void order_with_default_stream(const Context& state, cudaStream_t handle, Work& work) {
  for (const auto& [other_handle, other] : state.streams) {
    if (!other.blocking) continue;
    if (!handle) work.after.push_back(end_of(other.stream));
    if (handle == other_handle) work.after.push_back(end_of(state.default_stream));
  }
}

}  // namespace

Context& context() {
  // Never destroyed: its threads, and programs' exit handlers, outlive static objects.
  static Context& state = *new Context;
  return state;
}

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

std::uint64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

cudaError_t call(const char* function, const std::function<cudaError_t(Context&)>& body, Needs needs) {
  static std::once_flag injected;
  std::call_once(injected, load_injected_library);
  const std::uint64_t start = now();
  Context& state = context();
  const std::lock_guard lock(state.mutex);
  call_in_hand = {.function = function, .correlation = ++state.last_number, .start = start};
  ++state.calls[function];

  cudaError_t error = planned_failure(state, function);
  if (error == cudaSuccess && needs != Needs::nothing) error = standing_failure(state);
  if (error == cudaSuccess) {
    error = body(state);
  } else if (needs == Needs::release && !Scheduler::in_host_function()) {
    body(state);
  }
  state.report_now({});
  if (error != cudaSuccess && error != cudaErrorNotReady) last_error() = error;
  return error;
}

cudaError_t Context::misuse(cudaError_t error, const std::string& cause) {
  misuses.push_back(std::string(call_in_hand.function) + ": " + cause);
  return error;
}

void Context::fault(cudaError_t error, const std::string& cause) {
  misuses.push_back(cause);
  sticky_error = error;
  scheduler.abandon();
}

int Context::attribute(cudaDeviceAttr which) const {
  const auto found = card.attributes.find(which);
  return found == card.attributes.end() ? 0 : found->second;
}

std::shared_ptr<Stream> Context::find_stream(cudaStream_t handle) {
  if (!handle) return default_stream;
  const auto found = streams.find(handle);
  if (found != streams.end()) return found->second.stream;
  misuse(cudaErrorInvalidResourceHandle, "no such stream");
  return nullptr;
}

cudaError_t Context::enqueue(cudaStream_t handle, Work work, std::optional<Report> report, bool wait) {
  const std::shared_ptr<Stream> stream = find_stream(handle);
  if (!stream) return cudaErrorInvalidResourceHandle;
  order_with_default_stream(*this, handle, work);
  if (report) {
    report->correlation = call_in_hand.correlation;
    report->stream = stream->number;
    work.run = [this, run = std::move(work.run), done = *report]() mutable {
      done.start = now();
      run();
      done.end = now();
      if (observer) observer(done);
    };
  }
  const Point point = scheduler.add(stream, std::move(work));
  if (!wait) return cudaSuccess;
  scheduler.run_until(point);
  return sticky_error;
}

void Context::report_now(Report report) const {
  if (!observer) return;
  report.function = call_in_hand.function;
  report.correlation = call_in_hand.correlation;
  report.start = call_in_hand.start;
  report.end = now();
  observer(report);
}

}  // namespace spillcast::cuda_double
