// The library that the CUDA driver and NVTX load into a traced program. It must never end or disturb it.
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "executor/cuda/cupti/collector.hpp"
#include "executor/cuda/cupti/library.hpp"
#include "executor/cuda/record/spool.hpp"

namespace spillcast::record {
namespace {

/// A process that is killed, or leaves by `_exit`, loses about this much.
constexpr std::chrono::milliseconds flush_period{500};

class Recorder {
 public:
  explicit Recorder(const std::string& folder)
      : spool_(folder), collector_([this](const cupti::Activities& buffer) {
          const std::lock_guard lock(spool_mutex_);
          spool_.add(buffer);
        }) {
    if (collector_.active()) {
      start_flusher();
    } else {
      spool_.add_problem(collector_.problem());
    }
  }

  void finish() {
    // A forked child inherits the exit handler, but neither the thread nor CUDA.
    if (getpid() != process_) return;
    flusher_ = {};
    collector_.flush_all();
    const std::lock_guard lock(spool_mutex_);
    spool_.finish();
  }

 private:
  /// The thread inherits a full signal mask, so the program's signals go where they went before.
  void start_flusher() {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    flusher_ = std::jthread([this](const std::stop_token& stop) { flush_until(stop); });
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  void flush_until(const std::stop_token& stop) const {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any timer;
    while (!timer.wait_for(lock, stop, flush_period, [&] { return stop.stop_requested(); })) {
      collector_.flush_completed();
    }
  }

  pid_t process_ = getpid();
  std::mutex spool_mutex_;
  SpoolWriter spool_;
  cupti::Collector collector_;
  std::jthread flusher_;
};

/// Never destroyed: at exit the driver may be gone already, and CUPTI may still hand back a buffer.
Recorder* recorder = nullptr;

void start_recording() {
  const char* folder = std::getenv(spool_variable);
  if (!folder) return;
  try {
    recorder = new Recorder(folder);
    std::atexit([] { recorder->finish(); });
  } catch (const std::exception& error) {
    std::fprintf(stderr, "spillcast record: this process is not traced: %s\n", error.what());
  }
}

/// NVTX must reach the same CUPTI as the collector does.
template <class Argument>
int forward_to_cupti(const char* entry_point, Argument argument) {
  void* function = cupti::Library().find(entry_point);
  return function ? reinterpret_cast<int (*)(Argument)>(function)(argument) : 0;
}

}  // namespace
}  // namespace spillcast::record

extern "C" {

int InitializeInjection() {
  static std::once_flag once;
  std::call_once(once, spillcast::record::start_recording);
  return 1;
}

// NVTX calls these through pointers of exactly these types.
int InitializeInjectionNvtx2(const void* (*get_export_table)(std::uint32_t)) {
  return spillcast::record::forward_to_cupti(__func__, get_export_table);
}

int InitializeInjectionNvtxExtension(struct nvtxExtModuleInfo_t* module) {
  return spillcast::record::forward_to_cupti(__func__, module);
}

}  // extern "C"
