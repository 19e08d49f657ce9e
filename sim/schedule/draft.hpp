#pragma once

#include <vector>

#include "sim/schedule/allocate.hpp"
#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// The streams that a synchronisation waits for.
enum class Await : std::uint8_t { nothing, compute, loads, disk, transfers, everything };

/// Writes one phase. A policy says only what each step reads and writes, in an order that would be right
/// if the steps ran one by one. `finish` finds the addresses and the waits.
class PhaseDraft {
 public:
  PhaseDraft(Schedule& schedule, const Loop& loop);

  /// `content` in a fresh part of `buffer`, held from the next step until the last that uses it.
  Range lease(BufferId buffer, Range content);
  void add(Step step, std::span<const Range> reads, std::span<const Range> writes);
  /// Adds the host's own work, which first waits for all that this pass has so far put on those streams.
  void add_host(Step step, Await awaited);
  /// The size of the ring in which a window's leases go round. It sets how far copies run ahead.
  void set_ring(BufferId buffer, Bytes bytes);
  /// For a buffer whose leases differ widely in size and lifetime: see `pack_leases`.
  void pack(BufferId buffer, Bytes alignment);
  /// Keeps a leased range until the step that was added last, so that a copy of it has time to end.
  void hold(const Range& range);

  /// Adds the phase to the schedule, and grows its buffers to suit. With `serial`, nothing overlaps.
  void finish(bool serial, Launch launch = Launch::plain);

 private:
  struct Pool {
    std::vector<Lease> leases;
    Bytes ring_bytes = 0;
    bool packed = false;
    Bytes alignment = range_alignment;
  };

  Pool& pool(BufferId buffer);
  Lease* lease_of(const Range& range);
  void assign_offsets();
  void add_waits(bool serial);

  Schedule& schedule_;
  Phase phase_;
  std::vector<Pool> pools_;
  /// For each stream, its last step that the host has not waited for, or -1.
  std::vector<std::int32_t> unawaited_;
};

}  // namespace spillcast
