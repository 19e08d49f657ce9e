#include "executor/cuda/cupti/library.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <type_traits>

namespace spillcast::cupti {
namespace {

constexpr const char* fix =
    "\n  Install the CUDA toolkit's CUPTI, or set SPILLCAST_CUPTI to the path of libcupti.so.";

void* open_library() {
  if (const char* chosen = std::getenv("SPILLCAST_CUPTI"); chosen && *chosen) return dlopen(chosen, RTLD_NOW);
  // A program that brings its own CUPTI, as PyTorch does, brings one that suits the driver.
  for (const char* loaded : {"libcupti.so.13", "libcupti.so.12"}) {
    if (void* handle = dlopen(loaded, RTLD_NOW | RTLD_NOLOAD)) return handle;
  }
  if (void* handle = dlopen(CUPTI_FILE, RTLD_NOW)) return handle;
  return dlopen(CUPTI_FOLDER "/" CUPTI_FILE, RTLD_NOW);
}

}  // namespace

Library::Library() : handle_(open_library()) {
  if (!handle_) {
    problem_ = std::string("CUPTI could not be loaded: ") + dlerror() + fix;
    return;
  }
  const auto bind = [this](auto& function, const char* symbol) {
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(find(symbol));
    if (!function) problem_ = std::string("the CUPTI library lacks ") + symbol + fix;
  };
  bind(subscribe, "cuptiSubscribe");
  bind(unsubscribe, "cuptiUnsubscribe");
  bind(set_thread_id_type, "cuptiSetThreadIdType");
  bind(register_callbacks, "cuptiActivityRegisterCallbacks");
  bind(enable, "cuptiActivityEnable");
  bind(disable, "cuptiActivityDisable");
  bind(flush_all, "cuptiActivityFlushAll");
  bind(next_record, "cuptiActivityGetNextRecord");
  bind(dropped_records, "cuptiActivityGetNumDroppedRecords");
  bind(push_id, "cuptiActivityPushExternalCorrelationId");
  bind(pop_id, "cuptiActivityPopExternalCorrelationId");
  bind(callback_name, "cuptiGetCallbackName");
  bind(result_string, "cuptiGetResultString");
  bind(timestamp, "cuptiGetTimestamp");
}

void* Library::find(const char* symbol) const {
  return handle_ ? dlsym(handle_, symbol) : nullptr;
}

std::string Library::describe(CUptiResult result) const {
  const char* text = nullptr;
  return result_string(result, &text) == CUPTI_SUCCESS && text ? text : "error " + std::to_string(result);
}

}  // namespace spillcast::cupti
