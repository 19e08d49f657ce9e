#include "executor/storage/disk_mover.hpp"

#include <algorithm>
#include <random>

#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

// The oracle is a copy of the file kept in memory.
TEST(DiskMover, UnalignedWritesAndReadsKeepTheirNeighbours) {
  constexpr Bytes size = 3 * mib;
  for (const std::string& folder : {default_scratch_folder(), std::string("/dev/shm")}) {
    const DirectFile file = DirectFile::scratch(folder, size);
    const Status status;
    DiskMover mover(status);
    std::vector<std::byte> expected(size);
    std::mt19937 random(1);
    for (int round = 1; round < 60; ++round) {
      const Bytes bytes = 1 + static_cast<Bytes>(random() % (round % 10 == 0 ? 2 * mib : 9000));
      const Bytes offset = round % 3 == 0 ? 4096 * round : static_cast<Bytes>(random() % 300'000);
      std::fill_n(expected.begin() + offset, bytes, static_cast<std::byte>(round));
      mover.write({&file, offset, bytes}, expected.data() + offset);
    }
    std::vector<std::byte> read(size);
    mover.read(std::array{FilePiece{&file, 0, 777}, FilePiece{&file, 777, size - 777}}, read.data());
    EXPECT_TRUE(read == expected);

    const Pages landing(size + 8192);
    mover.read_blocks({&file, 4099, size - 5000}, landing.data() + 3);
    EXPECT_TRUE(std::equal(landing.data() + 3, landing.data() + 3 + size - 5000, expected.begin() + 4099));
  }
}

TEST(DirectFile, AFilesystemInRamFallsBackAndSaysSo) {
  const DirectFile file = DirectFile::scratch("/dev/shm", kib);
  EXPECT_FALSE(file.is_direct());
  EXPECT_THAT(page_cache_warning(file), HasSubstr("page cache"));
}

TEST(DirectFile, AScratchFileHasNoNameToLeaveBehind) {
  const TemporaryFolder folder;
  const DirectFile file = DirectFile::scratch(folder.path(), mib);
  EXPECT_EQ(::rmdir(folder.path().c_str()), 0);
}

}  // namespace
}  // namespace spillcast
