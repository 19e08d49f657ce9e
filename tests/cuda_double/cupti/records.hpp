#pragma once

#include <cupti_activity.h>

#include <cstdint>
#include <vector>

#include "tests/cuda_double/reports.hpp"

/// Hand-made CUPTI records. They are this toolkit's own structs, since its library steps by their sizes.
namespace spillcast::cuda_double {

#if CUDA_VERSION >= 13010
using KernelRecord = CUpti_ActivityKernel11;
#elif CUDA_VERSION >= 13000
using KernelRecord = CUpti_ActivityKernel10;
#else
using KernelRecord = CUpti_ActivityKernel9;
#endif
#if CUDA_VERSION >= 12080
using CopyRecord = CUpti_ActivityMemcpy6;
using WaitRecord = CUpti_ActivitySynchronization2;
using EventRecord = CUpti_ActivityCudaEvent2;
#else
using CopyRecord = CUpti_ActivityMemcpy5;
using WaitRecord = CUpti_ActivitySynchronization;
using EventRecord = CUpti_ActivityCudaEvent;
#endif
#if CUDA_VERSION >= 12020
using GpuRecord = CUpti_ActivityDevice5;
#else
using GpuRecord = CUpti_ActivityDevice4;
#endif

class RecordBuffer {
 public:
  template <class Record>
  RecordBuffer& add(const Record& record) {
    const auto* first = reinterpret_cast<const std::uint8_t*>(&record);
    bytes.insert(bytes.end(), first, first + sizeof record);
    return *this;
  }

  /// The record that CUPTI would make of it. A kernel takes its name from `function`.
  RecordBuffer& add_report(const Report& report, std::uint32_t thread = 0);
  RecordBuffer& add_external_id(std::uint32_t correlation, std::uint64_t id,
                                CUpti_ExternalCorrelationKind kind);
  RecordBuffer& add_gpu(std::uint32_t id, const char* name);
  /// The end of a range has no name.
  RecordBuffer& add_marker(CUpti_ActivityFlag flag, std::uint32_t id, std::uint64_t time, const char* name,
                           std::uint32_t thread = 0);

  std::vector<std::uint8_t> bytes;
};

}  // namespace spillcast::cuda_double
