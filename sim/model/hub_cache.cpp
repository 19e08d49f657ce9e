#include "sim/model/hub_cache.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace spillcast {
namespace {

namespace fs = std::filesystem;

/// As the huggingface_hub library chooses it.
fs::path cache_folder() {
  const std::pair<const char*, const char*> places[] = {{"HF_HUB_CACHE", ""},
                                                        {"HUGGINGFACE_HUB_CACHE", ""},
                                                        {"HF_HOME", "hub"},
                                                        {"XDG_CACHE_HOME", "huggingface/hub"},
                                                        {"HOME", ".cache/huggingface/hub"}};
  for (const auto& [variable, below] : places) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0')
      return fs::path(value) / below;
  }
  return {};
}

/// The hub ignores the letter case of an id, and the cache keeps it as it was first typed.
std::optional<fs::path> repository_folder(std::string id) {
  id = lower_case("models--" + id.replace(id.find('/'), 1, "--"));
  std::error_code error;
  for (fs::directory_iterator entry(cache_folder(), error), end; !error && entry != end;
       entry.increment(error)) {
    if (lower_case(entry->path().filename().string()) == id) return entry->path();
  }
  return {};
}

/// That of the main branch, or else the newest.
std::optional<fs::path> snapshot_in(const fs::path& repository) {
  std::error_code error;
  if (fs::is_regular_file(repository / "refs/main", error)) {
    const fs::path named = repository / "snapshots" / trim(read_file(repository / "refs/main", kib));
    if (fs::is_directory(named, error)) return named;
  }
  std::optional<fs::path> newest;
  for (fs::directory_iterator entry(repository / "snapshots", error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (!newest || entry->last_write_time(ignored) > fs::last_write_time(*newest, ignored))
      newest = entry->path();
  }
  return newest;
}

/// Sorted, so that a model's first shard comes first.
std::vector<std::string> files_ending(const fs::path& folder, const std::string& ending) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string file = lower_case(entry->path().filename().string());
    if (file.ends_with(ending) && !file.starts_with("mmproj")) files.push_back(entry->path());
  }
  std::ranges::sort(files);
  return files;
}

/// "-F16." is not found in "-BF16.", nor "-Q4_K." in "-Q4_K_M.".
bool has_type(const std::string& path, const std::string& type) {
  std::string file = lower_case(fs::path(path).filename().string());
  std::ranges::replace(file, '.', '-');
  return ("-" + file).find("-" + lower_case(type) + "-") != std::string::npos;
}

/// Other files, such as Mistral's consolidated.safetensors, do not count.
bool has_all_shards(const std::vector<std::string>& paths) {
  std::size_t found = 0;
  std::size_t promised = 0;
  for (const std::string& path : paths) {
    const std::size_t mark = path.find("-of-", path.rfind('/'));
    if (mark == std::string::npos) continue;
    ++found;
    promised = std::strtoul(path.c_str() + mark + 4, nullptr, 10);
  }
  return found > 0 && found == promised;
}

}  // namespace

std::optional<std::string> find_in_hub_cache(const TypedName& name) {
  const std::string id = name.text.substr(0, name.text.find(':'));
  if (std::ranges::count(id, '/') != 1) return {};
  const std::optional<fs::path> repository = repository_folder(id);
  const std::optional<fs::path> snapshot = repository ? snapshot_in(*repository) : std::nullopt;
  if (!snapshot) return {};
  const std::vector<std::string> ggufs = files_ending(*snapshot, ".gguf");
  if (id.size() < name.text.size()) {
    const auto file = std::ranges::find_if(
        ggufs, [&](const std::string& path) { return has_type(path, name.text.substr(id.size() + 1)); });
    return file == ggufs.end() ? std::nullopt : std::optional(*file);
  }
  std::error_code ignored;
  const fs::path config = *snapshot / "config.json";
  if (!fs::exists(config, ignored)) return ggufs.empty() ? std::nullopt : std::optional(snapshot->string());
  // A download may have stopped, or asked for only some files.
  const std::vector<std::string> files = files_ending(*snapshot, ".safetensors");
  const bool whole = fs::exists(*snapshot / "model.safetensors", ignored) || has_all_shards(files);
  return whole || (files.empty() && !ggufs.empty()) ? *snapshot : config;
}

}  // namespace spillcast
