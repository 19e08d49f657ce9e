#pragma once

#include "sim/machine/machine.hpp"
#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// A file that goes through a caller's kernel in equal chunks, some number of times.
struct FileStream {
  std::int64_t chunks = 1;
  Bytes chunk_bytes = 1;
  std::int64_t prefetch = 1;
  std::int64_t passes = 1;
};

/// The file is the graph's one weight, with a row for each chunk, and each step's tile is one row.
Schedule schedule_file_stream(const FileStream& stream, const Machine& machine);

/// What one chunk takes of the budget beyond its own bytes.
inline constexpr Bytes chunk_overhead = 4 * disk_block;

}  // namespace spillcast
