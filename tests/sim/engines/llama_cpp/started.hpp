#pragma once

#include "sim/forecast/forecast.hpp"
#include "sim/policies/engines/llama_cpp/buffers.hpp"
#include "tests/support/errors.hpp"

namespace spillcast::llama_cpp {

inline const std::string dense = "llama-3-8b";
inline const std::string routed = "qwen3-30b-a3b";

using ::testing::Contains;
using ::testing::IsEmpty;

/// The engine started with `args`. Unless `more` says otherwise, it is llama.cpp with Llama 3 8B in q8_0 on
/// an RTX 3090, and reads 512 tokens and writes 2.
struct Started {
  explicit Started(const std::string& args, const std::vector<KeyValue>& more = {});
  Started(const Started&) = delete;
  Started& operator=(const Started&) = delete;
  ~Started() = default;

  Situation situation;
  Session session;
  Devices devices;

  int device_of(const std::string& tensor) const;
  Buffers buffers(int device) const { return buffers_of(session, devices)[device]; }
  /// Fails the test unless the schedule fits and is proved right.
  Forecast verified() const;
  double seconds(std::string_view phase) const { return verified().timing_of(phase)->total.seconds; }
  /// What the prompt sends to the GPU.
  double streamed_bytes() const { return verified().timings[0].total.meters[Meter::to_gpu]; }
};

/// Four blocks of a catalogue model, which keeps the tests quick.
std::vector<KeyValue> four_blocks(const std::string& model, std::vector<KeyValue> more = {});

inline const KeyValue ik{"engine.name", "ik_llama.cpp"};

inline KeyValue dated(const std::string& month) {
  return {"engine.date", month};
}

}  // namespace spillcast::llama_cpp
