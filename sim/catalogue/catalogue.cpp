#include "sim/catalogue/catalogue.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/embedded_file.hpp"
#include "base/files.hpp"

namespace spillcast {

std::span<const EmbeddedFile> catalogue_files();

std::string user_catalogue_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value == nullptr ? "" : value);
  };
  if (std::string folder = variable("SPILLCAST_CATALOGUE"); !folder.empty()) return folder;
  const std::string config = variable("XDG_CONFIG_HOME");
  return (config.empty() ? variable("HOME") + "/.config" : config) + "/spillcast";
}

std::vector<std::string> catalogue_files_ending(std::string_view ending) {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : catalogue_files()) {
    if (file.name.ends_with(ending)) names.emplace_back(file.name);
  }
  const std::ptrdiff_t built_in = std::ssize(names);
  std::error_code error;
  for (std::filesystem::directory_iterator entry(user_catalogue_folder(), error), end; !error && entry != end;
       entry.increment(error)) {
    std::string name = entry->path().filename().string();
    if (name.ends_with(ending) && !name.starts_with('.')) names.push_back(std::move(name));
  }
  std::sort(names.begin() + built_in, names.end());
  return names;
}

std::vector<CatalogueText> read_catalogue(std::string_view file_name) {
  constexpr Bytes size_limit = 4 * mib;
  std::vector<CatalogueText> texts;
  for (const EmbeddedFile& file : catalogue_files()) {
    if (file.name == file_name)
      texts.push_back({"built-in " + std::string(file_name), std::string(file.text)});
  }
  const std::string path = user_catalogue_folder() + "/" + std::string(file_name);
  if (::access(path.c_str(), F_OK) == 0) texts.push_back({path, read_text_file(path, size_limit)});
  return texts;
}

}  // namespace spillcast
