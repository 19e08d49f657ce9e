#include "executor/storage/disk_mover.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <vector>

#include "sim/schedule/schedule.hpp"

namespace spillcast {
namespace {

/// The kernel splits a request this large into many that run at once, and a slow disk still finishes it
/// soon enough for Ctrl-C.
constexpr Bytes request_bytes = 32 * mib;

/// Reads the blocks that hold the piece, the first of them to `to`.
void read_around(const FilePiece& piece, std::byte* to) {
  const Bytes skew = piece.offset % disk_block;
  piece.file->read(piece.offset - skew, to, round_up(skew + piece.bytes, disk_block), skew + piece.bytes);
}

/// The part of `piece` from `done` on, ending at a block's end unless it is the last.
FilePiece next_part(const FilePiece& piece, Bytes done, Bytes most) {
  const Bytes offset = piece.offset + done;
  return {piece.file, offset, std::min(piece.bytes - done, most - offset % disk_block)};
}

}  // namespace

void DiskMover::read_blocks(const FilePiece& piece, std::byte* to) const {
  for (Bytes done = 0; done < piece.bytes;) {
    status_.throw_if_stopped();
    const FilePiece part = next_part(piece, done, request_bytes);
    read_around(part, to + done - part.offset % disk_block);
    done += part.bytes;
  }
}

void DiskMover::read(std::span<const FilePiece> pieces, std::byte* to) {
  std::vector<std::pair<FilePiece, std::byte*>> chunks;
  for (const FilePiece& piece : pieces) {
    for (Bytes done = 0; done < piece.bytes; done += chunks.back().first.bytes) {
      chunks.emplace_back(next_part(piece, done, chunk_bytes), to + done);
    }
    to += piece.bytes;
  }
  std::array<std::exception_ptr, depth> errors;
  threads_.for_each(std::ssize(chunks), [&](std::int64_t index, int thread) {
    if (errors[thread] || status_.stop.stop_requested()) return;
    const auto& [chunk, target] = chunks[index];
    const bool lines_up =
        (chunk.offset | chunk.bytes | reinterpret_cast<std::intptr_t>(target)) % disk_block == 0;
    std::byte* buffer = buffers_.data() + thread * buffer_bytes;
    try {
      read_around(chunk, lines_up ? target : buffer);
      if (!lines_up) std::memcpy(target, buffer + chunk.offset % disk_block, chunk.bytes);
    } catch (const Error&) {
      errors[thread] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  status_.throw_if_stopped();
}

void DiskMover::write(const FilePiece& piece, const std::byte* from) const {
  std::byte* buffer = buffers_.data();
  for (Bytes done = 0; done < piece.bytes;) {
    status_.throw_if_stopped();
    const Bytes whole = std::min(request_bytes, (piece.bytes - done) / disk_block * disk_block);
    if (whole > 0 &&
        ((piece.offset + done) | reinterpret_cast<std::intptr_t>(from + done)) % disk_block == 0) {
      piece.file->write(piece.offset + done, from + done, whole);
      done += whole;
      continue;
    }
    const FilePiece part = next_part(piece, done, chunk_bytes);
    const Bytes skew = part.offset % disk_block;
    const Bytes start = part.offset - skew;
    const Bytes blocks = round_up(skew + part.bytes, disk_block);
    // What shares the first and last block must be written back as it was.
    const Bytes last = blocks - disk_block;
    if (skew != 0) part.file->read(start, buffer, disk_block, disk_block);
    if (skew + part.bytes != blocks && (last > 0 || skew == 0)) {
      part.file->read(start + last, buffer + last, disk_block, disk_block);
    }
    std::memcpy(buffer + skew, from + done, part.bytes);
    part.file->write(start, buffer, blocks);
    done += part.bytes;
  }
}

}  // namespace spillcast
