#include "executor/storage/direct_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sim/schedule/schedule.hpp"

namespace spillcast {
namespace {

/// Some filesystems refuse the flag, some take it and then refuse the read, and tmpfs has no disk to go to.
bool make_direct(int file) {
  struct statfs filesystem {};
  if (::fstatfs(file, &filesystem) == 0 && filesystem.f_type == TMPFS_MAGIC) return false;
  const int flags = ::fcntl(file, F_GETFL);
  if (::fcntl(file, F_SETFL, flags | O_DIRECT) != 0) return false;
  alignas(disk_block) std::byte block[disk_block];
  if (::pread(file, block, disk_block, 0) >= 0) return true;
  ::fcntl(file, F_SETFL, flags);
  return false;
}

}  // namespace

DirectFile::DirectFile(Descriptor file, std::string name)
    : file_(std::move(file)), name_(std::move(name)), direct_(make_direct(file_.get())) {}

DirectFile DirectFile::open(const std::string& path) {
  return {open_for_reading(path), printable(path)};
}

DirectFile DirectFile::scratch(const std::string& folder, Bytes size) {
  Descriptor file(::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (file.get() < 0) {
    std::string path = folder + "/spillcast-XXXXXX";
    file = Descriptor(::mkostemp(path.data(), O_CLOEXEC));
    if (file.get() < 0) {
      throw bad_input(printable(folder), "cannot make a scratch file here: " + system_message(errno),
                      "Give --dir a folder that exists and that you may write to.");
    }
    ::unlink(path.c_str());
  }
  // Claiming the room now finds a full disk before any work is done.
  const Bytes blocks = round_up(size, disk_block);
  if (::fallocate(file.get(), 0, 0, blocks) != 0 &&
      (errno != EOPNOTSUPP || ::ftruncate(file.get(), blocks) != 0)) {
    throw failure(
        printable(folder),
        fmt::format("no room for a scratch file of {}: {}", format_size(size), system_message(errno)),
        "Free some space, or give --dir a folder on another disk.");
  }
  return {std::move(file), "the scratch file in " + printable(folder)};
}

void DirectFile::read(Bytes offset, std::byte* to, Bytes bytes, Bytes needed) const {
  for (Bytes done = 0; done < needed;) {
    const ssize_t count = ::pread(file_.get(), to + done, bytes - done, offset + done);
    if (count < 0 && errno == EINTR) continue;
    const bool ended = count == 0 || (count > 0 && direct_ && count % 512 != 0 && done + count < needed);
    if (count < 0 || ended) {
      throw failure(fmt::format("{}, byte {}", name_, offset + done),
                    "cannot read: " + (ended ? "the file has become shorter" : system_message(errno)),
                    "Check the disk, and that nothing changes the file during the run.");
    }
    done += count;
  }
  if (!direct_) ::posix_fadvise(file_.get(), offset, bytes, POSIX_FADV_DONTNEED);
}

void DirectFile::write(Bytes offset, const std::byte* from, Bytes bytes) const {
  for (Bytes done = 0; done < bytes;) {
    const ssize_t count = ::pwrite(file_.get(), from + done, bytes - done, offset + done);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) {
      throw failure(name_, "cannot write: " + system_message(errno),
                    "Free some space, or give --dir a folder on another disk.");
    }
    done += count;
  }
}

std::string page_cache_warning(const DirectFile& file) {
  return file.name() +
         " is on a filesystem with no direct I/O (O_DIRECT), so it goes through the page cache, "
         "which can make the disk look faster than it is";
}

std::string default_scratch_folder() {
  const char* chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  return ::access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

}  // namespace spillcast
