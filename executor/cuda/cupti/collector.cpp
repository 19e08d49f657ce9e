#include "executor/cuda/cupti/collector.hpp"

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "executor/cuda/cupti/decoder.hpp"

namespace spillcast::cupti {

struct Collector::State {
  Library library;
  Sink sink;
  CUpti_SubscriberHandle subscriber = nullptr;
  std::vector<CUpti_ActivityKind> enabled;
  std::atomic<std::int64_t> lost_buffers = 0;

  /// Guards the sink. It is never held while calling CUPTI, which would deadlock.
  std::mutex mutex;
};

namespace {

constexpr std::size_t buffer_bytes = std::size_t{4} << 20;

/// Plain KERNEL would serialise kernels. External ids are reported only with the calls that they tag.
constexpr CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                        CUPTI_ACTIVITY_KIND_MEMCPY,
                                        CUPTI_ACTIVITY_KIND_MEMCPY2,
                                        CUPTI_ACTIVITY_KIND_MEMSET,
                                        CUPTI_ACTIVITY_KIND_RUNTIME,
                                        CUPTI_ACTIVITY_KIND_DRIVER,
                                        CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION,
                                        CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
                                        CUPTI_ACTIVITY_KIND_CUDA_EVENT,
                                        CUPTI_ACTIVITY_KIND_MARKER,
                                        CUPTI_ACTIVITY_KIND_OVERHEAD};

/// CUPTI's callbacks carry no pointer of ours. Never destroyed, since they may come during exit.
class Current {
 public:
  static std::shared_ptr<Collector::State> get() {
    const std::lock_guard lock(instance().mutex_);
    return instance().state_;
  }
  static void set(std::shared_ptr<Collector::State> state) {
    const std::lock_guard lock(instance().mutex_);
    instance().state_ = std::move(state);
  }

 private:
  static Current& instance() {
    static Current& current = *new Current;
    return current;
  }

  std::mutex mutex_;
  std::shared_ptr<Collector::State> state_;
};

/// If there is no memory, CUPTI drops records and counts them.
void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
  *buffer = static_cast<std::uint8_t*>(std::calloc(buffer_bytes, 1));
  *size = *buffer ? buffer_bytes : 0;
  *max_records = 0;
}

void deliver(Collector::State& state, std::span<std::uint8_t> buffer, CUcontext context,
             std::uint32_t stream) {
  Activities activities = decode(state.library, buffer);
  std::size_t dropped = 0;
  if (state.library.dropped_records(context, stream, &dropped) == CUPTI_SUCCESS && dropped > 0) {
    activities.repairs["records that CUPTI dropped"] = static_cast<std::int64_t>(dropped);
  }
  if (const std::int64_t lost = state.lost_buffers.exchange(0))
    activities.repairs["buffers that were lost"] = lost;
  const std::lock_guard lock(state.mutex);
  state.sink(activities);
}

void CUPTIAPI take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t /*size*/,
                          std::size_t valid_bytes) {
  if (const std::shared_ptr<Collector::State> state = Current::get()) {
    try {
      deliver(*state, {buffer, valid_bytes}, context, stream);
    } catch (const std::exception&) {
      // An exception must not pass through CUPTI.
      ++state->lost_buffers;
    }
  }
  std::free(buffer);
}

void CUPTIAPI ignore_callback(void* /*user*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/,
                              const void* /*data*/) {}

std::string refusal(const Library& library, CUptiResult result) {
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    return "CUPTI is taken by another tool\n  Run without Nsight, cuda-gdb or another profiler.";
  }
  return "CUPTI refused to trace: " + library.describe(result) +
         "\n  Check that the NVIDIA driver is loaded, and no older than CUPTI. SPILLCAST_CUPTI chooses "
         "another.";
}

}  // namespace

Collector::Collector(Sink sink) : state_(std::make_shared<State>()) {
  state_->sink = std::move(sink);
  problem_ = start();
  if (!active()) stop();
}

Collector::~Collector() {
  stop();
}

std::string Collector::start() {
  const Library& library = state_->library;
  if (!library.problem().empty()) return library.problem();
  // Only a subscription shows whether another tool has CUPTI.
  CUpti_SubscriberHandle subscriber = nullptr;
  CUptiResult result = library.subscribe(&subscriber, ignore_callback, nullptr);
  if (result != CUPTI_SUCCESS) return refusal(library, result);
  state_->subscriber = subscriber;
  Current::set(state_);
  // If this is refused, threads merely get other numbers than the system's.
  library.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  result = library.register_callbacks(lend_buffer, take_buffer);
  if (result != CUPTI_SUCCESS) return refusal(library, result);
  for (const CUpti_ActivityKind kind : kinds) {
    result = library.enable(kind);
    if (result != CUPTI_SUCCESS) return refusal(library, result);
    state_->enabled.push_back(kind);
  }
  // If this is refused, the GPUs merely have no names.
  if (library.enable(CUPTI_ACTIVITY_KIND_DEVICE) == CUPTI_SUCCESS)
    state_->enabled.push_back(CUPTI_ACTIVITY_KIND_DEVICE);
  return {};
}

void Collector::stop() {
  if (!state_->subscriber) return;
  for (const CUpti_ActivityKind kind : state_->enabled) state_->library.disable(kind);
  flush_all();
  Current::set(nullptr);
  state_->library.unsubscribe(std::exchange(state_->subscriber, nullptr));
}

void Collector::push_id(std::uint64_t id) const {
  if (active()) state_->library.push_id(external_kind, id);
}

void Collector::pop_id() const {
  std::uint64_t id = 0;
  if (active()) state_->library.pop_id(external_kind, &id);
}

std::int64_t Collector::now() const {
  std::uint64_t time = 0;
  if (active()) state_->library.timestamp(&time);
  return static_cast<std::int64_t>(time);
}

void Collector::flush_completed() const {
  if (active()) state_->library.flush_all(0);
}

void Collector::flush_all() const {
  if (!active()) return;
  state_->library.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  // Losses since the last buffer would otherwise go uncounted.
  take_buffer(nullptr, 0, nullptr, 0, 0);
}

}  // namespace spillcast::cupti
