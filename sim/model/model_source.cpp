#include "sim/model/model_source.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/as_saved.hpp"
#include "sim/model/files/gguf.hpp"
#include "sim/model/files/gguf_config.hpp"
#include "sim/model/files/header_reader.hpp"
#include "sim/model/files/safetensors.hpp"
#include "sim/model/files/shards.hpp"
#include "sim/model/hub_cache.hpp"
#include "sim/model/model_catalogue.hpp"

namespace spillcast {
namespace {

namespace fs = std::filesystem;

constexpr Bytes config_limit = 4 * mib;
constexpr Bytes index_limit = 64 * mib;
constexpr const char* kinds_read =
    "Give a config.json, a Hugging Face folder, a GGUF, safetensors or ONNX file, or a list of layers in "
    "TOML.";

fs::file_type type_of(const std::string& path) {
  std::error_code ignored;
  return fs::status(path, ignored).type();
}

bool present(const std::string& path) {
  return type_of(path) != fs::file_type::not_found && type_of(path) != fs::file_type::none;
}

/// Empty, or ending in a slash.
std::string folder_of(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

std::string file_name_of(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

std::string name_of_folder(const std::string& folder) {
  std::error_code ignored;
  const fs::path path = fs::absolute(folder + ".", ignored).lexically_normal().parent_path();
  // Hugging Face's cache keeps a model in models--PUBLISHER--NAME/snapshots/COMMIT.
  const std::string cached = path.parent_path().parent_path().filename().string();
  return cached.starts_with("models--") ? cached.substr(cached.rfind("--") + 2) : path.filename().string();
}

Value read_json(const std::string& path) {
  return parse_json(read_text_file(path, path.ends_with(".index.json") ? index_limit : config_limit), path);
}

ModelSource open_gguf(const std::string& path) {
  GgufModel model = read_gguf(path);
  const std::string first = model.checkpoint.files[0];
  Value config = config_from_gguf(Field(model.metadata, first), model.checkpoint);
  return {without_shard_number(file_name_of(path)), first, std::move(config), std::move(model.checkpoint),
          true};
}

/// Adds the config.json that lies beside the weights, if any.
ModelSource with_config(const std::string& folder, Checkpoint checkpoint) {
  const std::string path = folder + "config.json";
  if (present(path))
    return {name_of_folder(folder), path, with_lower_case_keys(read_json(path)), std::move(checkpoint)};
  const std::string first = checkpoint.files[0];
  return {without_shard_number(file_name_of(first)), first, {}, std::move(checkpoint)};
}

ModelSource open_json(const std::string& path) {
  const Value document = read_json(path);
  const std::string folder = folder_of(path);
  if (document.find("weight_map") != nullptr)
    return with_config(folder, read_safetensors_index(Field(document, path), folder));
  const std::string file = file_name_of(path);
  return {file == "config.json" ? name_of_folder(folder) : without_shard_number(file), path,
          with_lower_case_keys(document)};
}

ModelSource open_layer_list(const std::string& path) {
  Value document = with_lower_case_keys(parse_toml(read_text_file(path, config_limit), path));
  const Field list(document, path);
  if (!list.find("layers")) {
    throw bad_input(printable(path), "it has no list of layers",
                    "Give a model's file here. A scenario file goes after the command, with no flag.");
  }
  const std::string file = file_name_of(path);
  std::string name = list.find("name") ? list.at("name").text() : file.substr(0, file.rfind('.'));
  if (name.ends_with(".layers")) name.resize(name.rfind('.'));
  return {.name = std::move(name), .where = path, .config = std::move(document), .network = true};
}

ModelSource open_file(const std::string& path) {
  if (type_of(path) != fs::file_type::regular) return open_json(path);
  HeaderReader in(path, kib);
  const std::string start(in.bytes(std::min<Bytes>(in.file_size(), 32)));
  const std::string name = lower_case(path);
  if (start.starts_with("version https://git-lfs")) {
    throw bad_input(printable(path), "it is a Git LFS pointer, not the model",
                    "Run 'git lfs pull' in its folder.");
  }
  if (start.starts_with("GGUF")) return open_gguf(path);
  // The header's length, whose upper bytes are zero, and then its opening brace.
  const bool safetensors = start.size() > 8 && start.compare(4, 5, std::string("\0\0\0\0{", 5)) == 0;
  if (safetensors || name.ends_with(".safetensors"))
    return with_config(folder_of(path), read_safetensors(shards_of(path)));
  if (name.ends_with(".gguf")) return open_gguf(path);
  if (name.ends_with(".toml")) return open_layer_list(path);
  // An ONNX file starts with its version, as field 1 of a protocol buffer.
  if (name.ends_with(".onnx") || start.starts_with('\b')) {
    return {.name = fs::path(path).stem(), .where = path, .network = true};
  }
  if (name.ends_with(".json") || start.find('{') != std::string::npos ||
      (!start.empty() && trim(start).empty()))
    return open_json(path);
  throw bad_input(printable(path), "it is not a kind of model file that can be read", kinds_read);
}

/// One file of the only model in `folder` whose files end in `extension`, if there is such a model.
std::optional<std::string> only_model(const std::string& folder, std::string_view extension) {
  std::map<std::string, std::string> models;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string file = entry->path().filename().string();
    // An mmproj file is the image encoder that comes with a language model.
    if (!lower_case(file).ends_with(extension) || file.starts_with('.') || file.starts_with("mmproj"))
      continue;
    models.emplace(without_shard_number(file), file);
  }
  if (error)
    throw bad_input(printable(folder), "cannot list it: " + error.message(), "Check its permissions.");
  if (models.empty()) return {};
  if (models.contains("model")) return folder + models["model"];
  if (models.size() == 1) return folder + models.begin()->second;
  throw bad_input(printable(folder),
                  "it holds several models, such as " + in_quotes(models.begin()->second) + " and " +
                      in_quotes(models.rbegin()->second),
                  "Give the path of one file.");
}

ModelSource open_folder(const std::string& folder) {
  if (const std::string index = folder + "model.safetensors.index.json";
      present(index) && !present(folder + "model.safetensors")) {
    return open_json(index);
  }
  for (const std::string_view extension : {".safetensors", ".gguf"}) {
    if (const std::optional<std::string> file = only_model(folder, extension)) return open_file(*file);
  }
  if (present(folder + "config.json")) return open_json(folder + "config.json");
  if (const std::optional<std::string> file = only_model(folder, ".onnx")) return open_file(*file);
  throw bad_input(printable(folder), "it holds no config.json, GGUF, safetensors or ONNX file", kinds_read);
}

bool meant_as_path(const std::string& text) {
  const std::string name = lower_case(text);
  const std::size_t slash = text.find('/');
  return name.ends_with(".json") || name.ends_with(".gguf") || name.ends_with(".safetensors") ||
         name.ends_with(".onnx") || name.ends_with(".toml") ||
         (slash != std::string::npos && (slash != text.rfind('/') || text[0] == '~' || text.back() == '/' ||
                                         present(text.substr(0, slash + 1))));
}

}  // namespace

ModelSource open_model(const TypedName& name) {
  const std::string& path = name.text;
  if (type_of(path) == fs::file_type::directory) return open_folder(path.ends_with('/') ? path : path + "/");
  if (present(path)) return open_file(path);
  if (const std::optional<std::string> cached = find_in_hub_cache(name)) {
    TypedName file = name;
    file.text = *cached;
    return open_model(file);
  }
  if (meant_as_path(path)) {
    throw bad_input(name.where, "cannot find '" + printable(path) + "'",
                    "Check the path, or give a name from 'spillcast list models'.");
  }
  return find_catalogue_model(name);
}

}  // namespace spillcast
