#include "executor/devices/cuda_plugin.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "base/installed.hpp"
#include "base/text.hpp"

namespace spillcast {
namespace {

std::string named_plugin() {
  const char* path = std::getenv("SPILLCAST_CUDA_PLUGIN");
  return path == nullptr ? "" : path;
}

std::string own_plugin() {
  std::error_code error;
  std::string library = installed_path("lib/libspillcast_cuda.so");
  if (!std::filesystem::exists(library, error)) {
    throw failure("--device cuda",
                  "this spillcast was built without CUDA: " + printable(library) + " is missing",
                  "Install the CUDA toolkit, version 12 or later, and build again; or use --device cpu.");
  }
  if (!has_cuda_driver()) throw no_cuda_driver();
  return library;
}

}  // namespace

bool has_cuda_driver() {
  return !named_plugin().empty() || ::dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
}

const CudaPlugin& cuda_plugin() {
  // Streams share 8 hardware queues by default, and two on one queue would wait for each other.
  ::setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
  const std::string path = named_plugin().empty() ? own_plugin() : named_plugin();
  // Never closed: the errors that it throws outlive its devices.
  void* library = ::dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) {
    throw failure("--device cuda", "the CUDA device cannot be loaded: " + printable(::dlerror()),
                  "Install the CUDA runtime and cuBLAS of the version named, or add their folder to "
                  "LD_LIBRARY_PATH.");
  }
  const auto* plugin = static_cast<const CudaPlugin*>(::dlsym(library, "spillcast_cuda_plugin"));
  if (plugin == nullptr || plugin->layout != CudaPlugin{}.layout) {
    throw failure(printable(path), "this is not the CUDA device of this build", "Build spillcast again.");
  }
  return *plugin;
}

}  // namespace spillcast
