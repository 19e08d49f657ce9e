#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>

namespace spillcast {

std::string source_path(std::string_view relative);
std::string binary_path(std::string_view relative);
/// A path in the reference data that may lie beside the checkout, as `../shared`.
std::string shared_path(std::string_view relative);
/// Whether the reference data is missing and a test may therefore skip, which it never may in CI.
bool may_skip_without_shared();

#define REQUIRE_SHARED() \
  if (::spillcast::may_skip_without_shared()) GTEST_SKIP() << "../shared is absent"

/// A fresh folder, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  std::string path(std::string_view name) const;
  /// Returns the new file's path.
  std::string write(std::string_view name, std::string_view bytes) const;

 private:
  std::string path_;
};

}  // namespace spillcast
