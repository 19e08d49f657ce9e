#include "sim/model/model_catalogue.hpp"

#include <algorithm>
#include <unordered_set>

#include "base/digits.hpp"
#include "base/field.hpp"
#include "sim/catalogue/catalogue.hpp"

namespace spillcast {
namespace {

constexpr std::string_view catalogue_name = "models.jsonl";
constexpr std::string_view network_ending = ".layers.toml";

struct Entry {
  std::string name;
  /// Null for a list of layers, which is a file of its own.
  const CatalogueText* file;
  std::size_t line_number;
  std::string_view line;

  std::string where() const { return file->source + ", line " + std::to_string(line_number); }
};

/// Empty for the line that gives the format's version.
std::string name_in(const Entry& entry) {
  // The built-in lines start this way, so that finding one parses none of the others.
  constexpr std::string_view start = R"({"name":")";
  if (entry.line.starts_with(start)) {
    const std::string_view rest = entry.line.substr(start.size());
    return std::string(rest.substr(0, rest.find('"')));
  }
  const Value value = parse_json(entry.line, entry.where());
  const Field field(value, entry.where());
  if (field.find("name") || !field.find("version")) return field.at("name").text();
  check_version(field.at("version"), 1);
  return "";
}

std::vector<Entry> list_entries(const std::vector<CatalogueText>& files) {
  std::vector<Entry> entries;
  for (const CatalogueText& file : files) {
    std::size_t line_number = 0;
    for (const std::string_view line : split(file.text, '\n')) {
      Entry entry{"", &file, ++line_number, trim(line)};
      if (!entry.line.empty()) entry.name = name_in(entry);
      if (!entry.name.empty()) entries.push_back(std::move(entry));
    }
  }
  for (const std::string& file : catalogue_files_ending(network_ending))
    entries.push_back({file.substr(0, file.size() - network_ending.size()), nullptr, 0, {}});
  return entries;
}

/// Drops letter case and separators, but keeps "llama-2-7b" apart from "llama-27b".
std::string spelling_of(std::string_view name) {
  std::string spelling;
  bool separated = false;
  for (const char letter : lower_case(name)) {
    const bool separator = letter == '-' || letter == '_' || letter == ' ';
    if (separated && is_digit(letter) && !spelling.empty() && is_digit(spelling.back())) spelling += '-';
    if (!separator) spelling += letter;
    separated = separator;
  }
  return spelling;
}

/// Drops the publisher, and the endings that mark other weights of the same shape.
std::string without_decoration(std::string_view typed) {
  std::string name = lower_case(typed.substr(typed.rfind('/') + 1));
  if (name.starts_with("meta-")) name.erase(0, 5);
  for (const std::string_view ending :
       {"-hf", "-v0.1", "-instruct", "-chat", "-it", "-base", "-17b-16e", "-17b-128e"}) {
    if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  }
  return name;
}

ModelSource open_entry(const Entry& entry) {
  if (entry.file != nullptr) return {entry.name, entry.where(), parse_json(entry.line, entry.where())};
  const std::vector<CatalogueText> files = read_catalogue(entry.name + std::string(network_ending));
  if (files.empty())
    throw bad_input(entry.name, "its file is gone", "Check " + user_catalogue_folder() + ".");
  const CatalogueText& file = files.back();
  return {.name = entry.name,
          .where = file.source,
          .config = parse_toml(file.text, file.source),
          .network = true};
}

std::vector<std::string> names_in(const std::vector<Entry>& entries) {
  std::vector<std::string> names;
  std::unordered_set<std::string_view> seen;
  for (const Entry& entry : entries) {
    if (seen.insert(entry.name).second) names.push_back(entry.name);
  }
  return names;
}

}  // namespace

std::vector<std::string> catalogue_model_names() {
  return names_in(list_entries(read_catalogue(catalogue_name)));
}

ModelSource find_catalogue_model(const TypedName& name) {
  const std::vector<CatalogueText> files = read_catalogue(catalogue_name);
  const std::vector<Entry> entries = list_entries(files);
  const std::string plain = without_decoration(trim(name.text));
  for (const std::string& wanted : {spelling_of(trim(name.text)), spelling_of(plain)}) {
    const auto entry = std::find_if(entries.rbegin(), entries.rend(),
                                    [&](const Entry& one) { return spelling_of(one.name) == wanted; });
    if (entry != entries.rend()) return open_entry(*entry);
  }
  if (name.text.find('/') != std::string::npos) {
    throw bad_input(name.where,
                    "unknown model " + in_quotes(name.text) +
                        ": it is no file, and neither the catalogue nor Hugging Face's cache has it",
                    "Fetch its shape with `hf download " + printable(shell_quoted(name.text)) +
                        " config.json`, or use spillcast's Python package, which does so itself. " +
                        suggest_names(plain, names_in(entries)));
  }
  throw bad_input(name.where, "unknown model " + in_quotes(name.text),
                  suggest_names(plain, names_in(entries)) +
                      " 'spillcast list models' shows them all. A path to a config.json, a Hugging Face "
                      "folder, a GGUF or ONNX file or a list of layers also works.");
}

}  // namespace spillcast
