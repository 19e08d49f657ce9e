#include "base/files.hpp"

#include <filesystem>

#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

using namespace std::string_view_literals;

TEST(Files, TextReadsTheSameHoweverItWasSaved) {
  const TemporaryFolder folder;
  for (const std::string_view saved : {"a\né"sv,
                                       "\xef\xbb\xbf"
                                       "a\r\né"sv,
                                       "a\ré"sv, "a\0\n\0\xe9\0"sv,
                                       "\xff\xfe"
                                       "a\0\r\0\n\0\xe9\0"sv,
                                       "\xfe\xff\0a\0\n\0\xe9"sv}) {
    EXPECT_EQ(read_text_file(folder.write("text", saved), kib), "a\né");
  }
}

TEST(Files, UnreadableInputIsRefused) {
  const TemporaryFolder folder;
  EXPECT_THAT(error_of([] { read_file("/dev/zero", mib); }), HasSubstr("limit of 1.00 MiB"));
  EXPECT_THAT(error_of([&] { read_file(folder.path(), mib); }), HasSubstr("folder"));
  EXPECT_THAT(error_of([&] { read_file(folder.path("absent"), mib); }), HasSubstr("absent: cannot open"));
}

TEST(Files, AnUnfinishedWriteLeavesTheOldFileAndNothingElse) {
  const TemporaryFolder folder;
  const std::string path = folder.write("out", "old");
  AtomicFile(path).write(std::string(mib, 'x'));
  EXPECT_EQ(read_file(path, kib), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
  write_file(path, "new");
  EXPECT_EQ(read_file(path, kib), "new");
}

TEST(Files, AFullDiskIsAFailure) {
  EXPECT_THAT(error_of([] { write_file("/dev/full", "x"); }, ErrorKind::failed), HasSubstr("No space"));
}

}  // namespace
}  // namespace spillcast
