#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>

#include <string>

namespace spillcast::cupti {

/// The kind of external id that spillcast pushes. PyTorch's profiler takes the two before it.
inline constexpr CUpti_ExternalCorrelationKind external_kind = CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2;

/// The CUPTI library, loaded on demand and never unloaded: the driver keeps pointers into it.
class Library {
 public:
  /// Takes the file that SPILLCAST_CUPTI names. Without that, a CUPTI that the process has already, then the
  /// loader's, then that of the toolkit which built this.
  Library();

  /// Why it could not be loaded, and the fix. If this is empty, all the functions are there.
  const std::string& problem() const { return problem_; }
  /// Null if it has no such symbol.
  void* find(const char* symbol) const;
  std::string describe(CUptiResult result) const;

  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiUnsubscribe) unsubscribe = nullptr;
  decltype(&cuptiSetThreadIdType) set_thread_id_type = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_callbacks = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityDisable) disable = nullptr;
  decltype(&cuptiActivityFlushAll) flush_all = nullptr;
  decltype(&cuptiActivityGetNextRecord) next_record = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records = nullptr;
  decltype(&cuptiActivityPushExternalCorrelationId) push_id = nullptr;
  decltype(&cuptiActivityPopExternalCorrelationId) pop_id = nullptr;
  decltype(&cuptiGetCallbackName) callback_name = nullptr;
  decltype(&cuptiGetResultString) result_string = nullptr;
  decltype(&cuptiGetTimestamp) timestamp = nullptr;

 private:
  void* handle_ = nullptr;
  std::string problem_;
};

}  // namespace spillcast::cupti
