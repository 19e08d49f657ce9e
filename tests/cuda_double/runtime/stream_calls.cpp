#include "tests/cuda_double/runtime/context.hpp"

using namespace spillcast::cuda_double;

namespace {

template <class Body>
cudaError_t with_stream(const char* function, cudaStream_t handle, Body body) {
  return call(function, [&](Context& state) {
    const std::shared_ptr<Stream> stream = state.find_stream(handle);
    return stream ? body(state, stream) : cudaErrorInvalidResourceHandle;
  });
}

/// The body gets a copy, since another thread may record the event while this one waits.
template <class Body>
cudaError_t with_event(Context& state, cudaEvent_t handle, Body body) {
  const auto found = state.events.find(handle);
  if (found == state.events.end()) return state.misuse(cudaErrorInvalidResourceHandle, "no such event");
  return body(EventHandle(found->second));
}

/// Polling makes progress, a little at a time.
cudaError_t query(Context& state, const Point& point) {
  if (!point.passed()) state.scheduler.step();
  return point.passed() ? state.sticky_error : cudaErrorNotReady;
}

cudaError_t synchronize(Context& state, const Point& point, const Report& report) {
  state.scheduler.run_until(point);
  state.report_now(report);
  return state.sticky_error;
}

/// Work that was queued still runs.
template <class Handles>
cudaError_t destroy(const char* function, Handles Session::*handles, typename Handles::key_type handle) {
  const auto body = [&](Context& state) {
    return (state.*handles).erase(handle) == 1
               ? cudaSuccess
               : state.misuse(cudaErrorInvalidResourceHandle, "no such handle");
  };
  return call(function, body, Needs::release);
}

}  // namespace

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned flags) {
  return call(__func__, [&](Context& state) {
    *pStream = handle_numbered<cudaStream_t>(state.last_number);
    state.streams[*pStream] = {std::make_shared<Stream>(Stream{state.last_number}),
                               flags != cudaStreamNonBlocking};
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* pStream) {
  return cudaStreamCreateWithFlags(pStream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return destroy(__func__, &Session::streams, stream);
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return with_stream(__func__, stream,
                     [](Context& state, const auto& found) { return query(state, end_of(found)); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return with_stream(__func__, stream, [](Context& state, const auto& found) {
    return synchronize(state, end_of(found), {.kind = Report::Kind::sync_stream, .stream = found->number});
  });
}

cudaError_t cudaDeviceSynchronize() {
  return call(__func__, [](Context& state) {
    state.scheduler.run_all();
    return synchronize(state, {}, {.kind = Report::Kind::sync_all});
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return with_stream(__func__, stream, [&](Context& state, const auto& waiting) {
    return with_event(state, event, [&](const EventHandle& found) {
      state.report_now({.kind = Report::Kind::wait_event, .stream = waiting->number, .event = found.number});
      return state.enqueue(stream, {.after = {found.point}});
    });
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void* userData) {
  return call(__func__, [&](Context& state) {
    return state.enqueue(stream, {.run = [=] { fn(userData); }, .on_host = true});
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call(__func__, [&](Context& state) {
    *event = handle_numbered<cudaEvent_t>(state.last_number);
    state.events[*event] = {state.last_number, (flags & cudaEventDisableTiming) == 0};
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return destroy(__func__, &Session::events, event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return with_stream(__func__, stream, [&](Context& state, const auto& recording) {
    return with_event(state, event, [&](EventHandle found) {
      found.point = {recording, end_of(recording).count + 1};
      found.time = std::make_shared<std::uint64_t>();
      state.events[event] = found;
      state.report_now({.kind = Report::Kind::record, .stream = recording->number, .event = found.number});
      return state.enqueue(stream, {[time = found.time] { *time = now(); }});
    });
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call(__func__, [&](Context& state) {
    return with_event(state, event, [&](const EventHandle& found) { return query(state, found.point); });
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call(__func__, [&](Context& state) {
    return with_event(state, event, [&](const EventHandle& found) {
      return synchronize(state, found.point, {.kind = Report::Kind::sync_event, .event = found.number});
    });
  });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return call("cudaEventElapsedTime", [&](Context& state) {
    return with_event(state, start, [&](const EventHandle& first) {
      return with_event(state, end, [&](const EventHandle& last) {
        if (!first.timed || !last.timed || !first.time || !last.time) {
          return state.misuse(cudaErrorInvalidResourceHandle, "an event is untimed or was never recorded");
        }
        if (!first.point.passed() || !last.point.passed()) return cudaErrorNotReady;
        *ms = static_cast<float>(static_cast<std::int64_t>(*last.time - *first.time)) / 1e6F;
        return cudaSuccess;
      });
    });
  });
}
