#include "executor/cuda/device/card.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "base/text.hpp"
#include "kernels/cuda/launcher.hpp"

namespace spillcast::cuda {
namespace {

constexpr int oldest_capability = 75;
/// Kernels load at their first launch, and CUPTI keeps buffers on the card. An allowance, not a measurement.
constexpr Bytes loading_room = 128 * mib;
constexpr Bytes overhead_bytes = static_cast<Bytes>(gpu::workspace_bytes) + loading_room;

void check_driver() {
  int version = 0;
  gpu::check(cudaDriverGetVersion(&version), "cudaDriverGetVersion");
  if (version == 0) throw no_cuda_driver();
  // A runtime works with any driver of its own major version.
  if (version / 1000 < CUDART_VERSION / 1000) {
    throw failure("--device cuda",
                  fmt::format("the NVIDIA driver is too old: it serves CUDA {}.{}, and this build needs {}.0",
                              version / 1000, version % 1000 / 10, CUDART_VERSION / 1000),
                  "Update the driver, or build spillcast with a toolkit that it serves.");
  }
  int count = 0;
  gpu::check(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
}

/// NVML comes with the driver, and needs no context, so it can tell what one takes.
std::optional<Bytes> free_by_nvml(const std::string& bus) {
  void* library = ::dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  if (library == nullptr) return {};
  struct {
    unsigned long long total, free, used;
  } memory{};
  const auto start = reinterpret_cast<int (*)()>(::dlsym(library, "nvmlInit_v2"));
  const auto stop = reinterpret_cast<int (*)()>(::dlsym(library, "nvmlShutdown"));
  const auto find =
      reinterpret_cast<int (*)(const char*, void**)>(::dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2"));
  const auto ask = reinterpret_cast<int (*)(void*, void*)>(::dlsym(library, "nvmlDeviceGetMemoryInfo"));
  if (!start || !stop || !find || !ask || start() != 0) return {};
  void* device = nullptr;
  const bool known = find(bus.c_str(), &device) == 0 && ask(device, &memory) == 0;
  stop();
  return known ? std::optional(static_cast<Bytes>(memory.free)) : std::nullopt;
}

double number_in(const std::string& path) {
  double number = 0;
  std::ifstream(path) >> number;
  return number;
}

/// Empty if either figure is unknown.
std::string link_text(double gigatransfers, double lanes) {
  if (gigatransfers <= 0 || lanes < 1 || lanes > 16) return "";
  const int generation = 1 + static_cast<int>(std::ranges::count_if(
                                 std::array{4, 7, 15, 31}, [&](int step) { return gigatransfers > step; }));
  return fmt::format("{}.0 x{:.0f}", generation, lanes);
}

/// An idle card lowers its speed, so the slot's is the lower of what the two ends can do.
void read_link(const std::string& bus, CudaCard& card) {
  const std::string folder = "/sys/bus/pci/devices/" + lower_case(bus) + "/";
  const double speed = number_in(folder + "max_link_speed");
  const double lanes = number_in(folder + "max_link_width");
  card.sheet.pcie = card.unified ? "unified" : link_text(speed, lanes);
  if (card.sheet.pcie.empty()) card.sheet.pcie = "4.0 x16";
  if (card.unified) return;
  card.slot = link_text(std::min(speed, number_in(folder + "../max_link_speed")),
                        number_in(folder + "current_link_width"));
}

Gpu read_sheet() {
  cudaDeviceProp properties{};
  gpu::check(cudaGetDeviceProperties(&properties, 0), "cudaGetDeviceProperties");
  Gpu sheet{.name = properties.name,
            .compute_capability = 10 * properties.major + properties.minor,
            .sms = properties.multiProcessorCount,
            .boost_clock_hz = 1e3 * attribute(cudaDevAttrClockRate),
            .memory_bytes = static_cast<Bytes>(properties.totalGlobalMem),
            .memory_bytes_per_s = 2e3 * attribute(cudaDevAttrMemoryClockRate) * properties.memoryBusWidth / 8,
            .l2_bytes = properties.l2CacheSize,
            .source = "the card's attributes"};
  // Each lane multiplies and adds once a cycle. Every card with tensor cores does 16 bits at least twice as
  // fast.
  const int lanes = sheet.compute_capability <= 80 ? 64 : 128;
  sheet.fp32_flops = 2.0 * lanes * sheet.sms * sheet.boost_clock_hz;
  sheet.fp16_flops = 2 * sheet.fp32_flops;
  // Some integrated cards report no memory clock. This is two channels of LPDDR5.
  if (sheet.memory_bytes_per_s <= 0) sheet.memory_bytes_per_s = 100e9;
  return sheet;
}

}  // namespace

int attribute(cudaDeviceAttr which) {
  int value = 0;
  gpu::check(cudaDeviceGetAttribute(&value, which, 0), "cudaDeviceGetAttribute");
  return value;
}

CudaCard inspect_card() {
  check_driver();
  CudaCard card{.sheet = read_sheet(),
                .unified = attribute(cudaDevAttrIntegrated) != 0,
                .faults_pages = attribute(cudaDevAttrConcurrentManagedAccess) != 0};
  if (const int capability = card.sheet.compute_capability; capability < oldest_capability) {
    throw failure(
        "--device cuda",
        fmt::format("the {} is not supported: its compute capability is {}.{}, below 7.5",
                    printable(card.sheet.name), capability / 10, capability % 10),
        "Choose a newer card with CUDA_VISIBLE_DEVICES, or use --device cpu. `predict` takes any card.");
  }
  std::array<char, 32> bus{};
  // An integrated card may have no bus.
  gpu::succeeded(cudaDeviceGetPCIBusId(bus.data(), static_cast<int>(bus.size()) - 1, 0));
  read_link(bus.data(), card);

  const std::optional<Bytes> free_before = free_by_nvml(bus.data());
  gpu::check(cudaSetDevice(0), "cudaSetDevice");
  const gpu::Blas blas = gpu::make_blas();
  std::size_t free = 0;
  std::size_t total = 0;
  gpu::check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  card.free_bytes = static_cast<Bytes>(free);
  card.usable_bytes = std::max<Bytes>(card.free_bytes - overhead_bytes, 0);
  // Less than this, and the process had its context already.
  constexpr Bytes smallest_context = 64 * mib;
  if (const Bytes taken = free_before.value_or(0) - card.free_bytes; taken > smallest_context)
    card.context_bytes = taken + overhead_bytes;
  return card;
}

}  // namespace spillcast::cuda
