#include <fmt/format.h>

#include <algorithm>

#include "sim/policies/engines/deepspeed/settings.hpp"

namespace spillcast::pytorch {
namespace {

constexpr std::int64_t default_buffer_size = 100'000'000;

bool claim(std::int64_t& used, std::int64_t values, std::int64_t limit) {
  const bool room = used + values <= limit;
  if (room) used += values;
  return room;
}

}  // namespace

Tier WeightTiers::next(std::int64_t values) {
  if (settings_.offload == Tier::gpu) return Tier::gpu;
  if (values <= settings_.tensor_persistence && claim(persistent_, values, settings_.model_persistence))
    return Tier::gpu;
  const bool stays_near =
      settings_.offload == Tier::ram || claim(in_ram_, values / settings_.ranks, settings_.most_in_ram);
  return stays_near ? Tier::ram : Tier::disk;
}

Bytes size_swap_buffers(const Tensor& largest, const ZeroSettings& settings, EngineRun& run) {
  const std::int64_t needed = ceil_div(largest.values(), settings.ranks);
  const std::int64_t size = settings.buffer_size.value_or(std::max(needed, default_buffer_size));
  if (size < needed) {
    run.refusal =
        fmt::format("offload_param.buffer_size is {}, but {} needs {}", size, largest.stored_as, needed);
  } else if (!settings.buffer_size && needed > default_buffer_size) {
    run.warnings.push_back(
        fmt::format("offload_param.buffer_size is taken to be {}: DeepSpeed stops with its default of {}",
                    needed, default_buffer_size));
  }
  return checked_product(settings.buffer_count, largest.type.bytes_of(size));
}

}  // namespace spillcast::pytorch
