#include "base/installed.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

namespace spillcast {

std::string installed_path(std::string_view relative) {
  static const char marker = 0;
  Dl_info info{};
  void* module = nullptr;
  ::dladdr1(&marker, &info, &module, RTLD_DL_LINKMAP);
  // The program itself has no name there.
  const char* library = module == nullptr ? "" : static_cast<const link_map*>(module)->l_name;
  std::error_code ignored;
  const std::filesystem::path self =
      std::filesystem::canonical(*library == '\0' ? "/proc/self/exe" : library, ignored);
  return self.parent_path().parent_path() / relative;
}

}  // namespace spillcast
