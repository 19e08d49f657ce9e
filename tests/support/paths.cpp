#include "tests/support/paths.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace spillcast {

std::string source_path(std::string_view relative) {
  // A bundle made by scripts/gpu-check brings the test data with it.
  const char* moved = std::getenv("SPILLCAST_TEST_ROOT");
  return std::string(moved != nullptr ? moved : SOURCE_DIR) + "/" + std::string(relative);
}

std::string binary_path(std::string_view relative) {
  return BINARY_DIR "/" + std::string(relative);
}

std::string shared_path(std::string_view relative) {
  return source_path("../shared/" + std::string(relative));
}

bool may_skip_without_shared() {
  const char* ci = std::getenv("CI");
  return !std::filesystem::exists(shared_path("")) && (ci == nullptr || std::string_view(ci) != "true");
}

TemporaryFolder::TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "spillcast-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::path(std::string_view name) const {
  return path_ + "/" + std::string(name);
}

std::string TemporaryFolder::write(std::string_view name, std::string_view bytes) const {
  const std::filesystem::path file = path(name);
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

}  // namespace spillcast
