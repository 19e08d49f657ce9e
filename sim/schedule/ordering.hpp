#pragma once

#include <vector>

#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// One run of a step, counted in the host's order through the iterations of a phase.
using Turn = std::int32_t;

/// Which turns are certain to have ended before another starts, whatever the timing.
class HappensBefore {
 public:
  explicit HappensBefore(std::size_t streams) : streams_(streams), clocks_(streams, -1), last_(streams, -1) {}

  /// Starts the next turn, which follows the last one on its stream.
  Turn begin(StreamId stream);
  /// The current turn waits for `earlier`.
  void wait_for(Turn earlier);
  bool precedes_current(Turn earlier) const {
    const Known& current = turns_.back();
    const StreamId stream = turns_[earlier].stream;
    return stream == current.stream || clocks_[current.clock * streams_ + stream] >= earlier;
  }

 private:
  struct Known {
    StreamId stream;
    std::uint32_t clock;
  };

  std::size_t streams_;
  /// For each clock and other stream, the latest turn of that stream that has ended. A turn that waits for
  /// nothing shares the clock of the one before it, which keeps a long pipeline's many streams affordable.
  std::vector<Turn> clocks_;
  std::vector<Known> turns_;
  bool owns_clock_ = false;
  std::vector<Turn> last_;
};

/// Who last wrote and read each byte of a buffer.
class AccessHistory {
 public:
  // Each appends to `conflicts` the turns that must end before this access.
  void read(Bytes start, Bytes end, Turn turn, StreamId stream, std::vector<Turn>& conflicts);
  void write(Bytes start, Bytes end, Turn turn, std::vector<Turn>& conflicts);

 private:
  struct Reader {
    StreamId stream;
    Turn turn;
  };
  struct Stretch {
    Bytes start;
    Bytes end;
    Turn writer;
    /// The latest on each stream.
    std::vector<Reader> readers;
  };

  /// Neighbouring stretches. Pages are kept short, so that a cut moves few.
  using Page = std::vector<Stretch>;

  /// Cuts stretches so that some cover exactly [start, end), or as much of its front as one page holds.
  std::pair<Page&, std::span<Stretch>> cover(Bytes start, Bytes end);

  std::vector<Page> pages_{Page{{0, INT64_MAX, -1, {}}}};
};

/// The hazards of a phase's steps, found as they are visited in the host's order.
class Hazards {
 public:
  Hazards(const Schedule& schedule, const Phase& phase);

  /// The earlier turns that touch what `step` touches, where either writes. Latest first.
  const std::vector<Turn>& visit(const Step& step, Turn turn);

 private:
  const Schedule& schedule_;
  const Phase& phase_;
  /// Empty for a buffer that is never written or that one stream has to itself.
  std::vector<std::optional<AccessHistory>> histories_;
  std::vector<Turn> conflicts_;
};

}  // namespace spillcast
