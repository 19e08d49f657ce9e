#include "executor/cuda/device/mapping.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.hpp"

namespace spillcast::cuda {
namespace {

Bytes page_bytes() {
  return ::sysconf(_SC_PAGESIZE);
}

std::byte* checked(void* address, const std::string& where, Bytes bytes) {
  if (address != MAP_FAILED) return static_cast<std::byte*>(address);
  throw failure(where, "cannot map " + format_size(bytes) + ": " + system_message(errno),
                "Use plan.host_memory=pinned, with a share of the weights on the disk.");
}

/// Touching a page past the end of a file would kill the process.
std::byte* map_file(const FilePiece& piece, Bytes bytes) {
  struct stat file {};
  if (::fstat(piece.file->descriptor(), &file) == 0 && file.st_size < piece.offset + piece.bytes)
    throw failure(piece.file->name(), "the file has become shorter", "Download it again.");
  return checked(::mmap(nullptr, bytes, PROT_READ, MAP_SHARED, piece.file->descriptor(), piece.offset),
                 piece.file->name(), bytes);
}

}  // namespace

Mapping::Mapping(Bytes bytes)
    : size_(round_up(bytes, page_bytes())),
      data_(checked(
          ::mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
          "", size_)) {}

Mapping::Mapping(const FilePiece& piece)
    : size_(round_up(piece.bytes, page_bytes())), data_(map_file(piece, size_)) {}

Mapping::~Mapping() {
  ::munmap(data_, size_);
}

std::vector<FilePiece> covering_pages(std::vector<FilePiece> pieces) {
  std::ranges::sort(pieces, {},
                    [](const FilePiece& piece) { return std::pair(piece.file->descriptor(), piece.offset); });
  std::vector<FilePiece> runs;
  for (const FilePiece& piece : pieces) {
    const Bytes start = piece.offset - piece.offset % page_bytes();
    if (runs.empty() || runs.back().file != piece.file || runs.back().offset + runs.back().bytes < start)
      runs.push_back({piece.file, start, 0});
    runs.back().bytes = std::max(runs.back().bytes, piece.offset + piece.bytes - runs.back().offset);
  }
  return runs;
}

}  // namespace spillcast::cuda
