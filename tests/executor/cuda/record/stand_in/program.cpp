// A CUDA program that knows nothing of tracing: one copy in, one kernel, one copy out, inside an NVTX range.
// Its argument is its exit status, or "hang" to wait for a signal, or "fork" to fork a child that exits.
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "kernels/cuda/launcher.hpp"
#include "kernels/cuda/owners.hpp"

namespace {

using namespace spillcast::kernels;
using namespace spillcast::kernels::cuda;

float doubled(float value) {
  const Stream upload = make_stream();
  const Stream compute = make_stream();
  const Event uploaded = make_event(Timing::off);
  const Blas blas = make_blas();
  const DeviceMemory workspace = allocate_device(least_workspace_bytes);
  const DeviceMemory memory = allocate_device(2 * sizeof value);
  const Launcher launcher(compute.get(), blas.get(), {workspace.get(), least_workspace_bytes});
  auto* x = reinterpret_cast<float*>(memory.get());

  nvtxRangePushA("step \"1\"");
  cudaMemcpyAsync(x, &value, sizeof value, cudaMemcpyHostToDevice, upload.get());
  cudaEventRecord(uploaded.get(), upload.get());
  cudaStreamWaitEvent(compute.get(), uploaded.get());
  launcher.run(Add{{x, 1, 1, 1}, {x, 1, 1, 1}, {x + 1, 1, 1, 1}});
  cudaMemcpyAsync(&value, x + 1, sizeof value, cudaMemcpyDeviceToHost, compute.get());
  cudaStreamSynchronize(compute.get());
  nvtxRangePop();
  return value;
}

}  // namespace

int main(int argc, char** argv) {
  std::printf("%g\n", doubled(21));
  std::fflush(stdout);
  const std::string_view wish = argc > 1 ? argv[1] : "0";
  if (wish == "hang") sleep(60);
  if (wish == "fork" && fork() != 0) wait(nullptr);
  return std::atoi(wish.data());
}
