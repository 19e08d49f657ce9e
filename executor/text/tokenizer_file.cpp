#include "executor/text/tokenizer_file.hpp"

#include <fmt/format.h>
#include <simdjson.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "executor/text/refusal.hpp"
#include "executor/text/settings.hpp"

namespace spillcast {
namespace {

namespace json = simdjson::ondemand;

/// Twice the largest in use.
constexpr Bytes largest_file = Bytes{64} << 20;

/// The members of an object, but for `left_out` ones.
Value small_members(json::object object, std::initializer_list<std::string_view> left_out,
                    const std::string& path) {
  Value members = Value::object();
  for (json::field member : object) {
    const std::string_view key = member.unescaped_key();
    if (std::find(left_out.begin(), left_out.end(), key) != left_out.end()) continue;
    const std::string_view text = simdjson::to_json_string(member.value());
    members.append(std::string(key), parse_json(text, path + ", " + printable(key)));
  }
  return members;
}

void read_tokens(json::object tokens, const std::string& path, Vocabulary& vocabulary) {
  for (json::field token : tokens) {
    const std::string_view spelling = token.unescaped_key();
    const std::int64_t id = token.value().get_int64();
    if (id < 0 || id >= Vocabulary::most_tokens) {
      throw cannot_tokenize(path + ", model.vocab",
                            fmt::format("the id of {} is {}, outside 0 to {}", in_quotes(spelling), id,
                                        Vocabulary::most_tokens - 1));
    }
    vocabulary.add_token(spelling, static_cast<std::int32_t>(id));
  }
  vocabulary.index_tokens();
}

/// A merge is ["left", "right"], or "left right" in older files.
std::vector<std::string_view> parts_of(json::value merge) {
  if (merge.type() == json::json_type::string) return split(merge.get_string(), ' ');
  std::vector<std::string_view> parts;
  for (const std::string_view part : merge.get_array()) parts.push_back(part);
  return parts;
}

void read_merges(json::array merges, const std::string& path, Vocabulary& vocabulary) {
  std::int64_t index = 0;
  for (json::value merge : merges) {
    const std::vector<std::string_view> parts = parts_of(merge);
    if (parts.size() != 2 || !vocabulary.add_merge(parts[0], parts[1])) {
      throw cannot_tokenize(fmt::format("{}, model.merges[{}]", path, index),
                            "this merge does not join two tokens into a third");
    }
    ++index;
  }
  vocabulary.index_merges();
}

/// Members may come in any order, so each part takes its own pass over the indexed text.
TokenizerFile read_document(json::document document, const std::string& path) {
  const auto model = [&]() {
    document.rewind();
    return document["model"];
  };
  TokenizerFile file;
  file.settings = small_members(document.get_object(), {"model"}, path);
  file.settings.set("model", small_members(model().get_object(), {"vocab", "merges"}, path));
  const auto type = Field(file.settings, path).at("model").find("type");
  if (type && type->text() != "BPE") throw unsupported(*type);
  read_tokens(model()["vocab"].get_object(), path, file.vocabulary);
  read_merges(model()["merges"].get_array(), path, file.vocabulary);
  return file;
}

}  // namespace

TokenizerFile read_tokenizer_file(const std::string& path) {
  if (access(path.c_str(), F_OK) != 0) throw cannot_tokenize(path, system_message(errno));
  std::string text = read_text_file(path, largest_file);
  text.reserve(text.size() + simdjson::SIMDJSON_PADDING);
  try {
    json::parser parser;
    return read_document(parser.iterate(text.data(), text.size(), text.capacity()), path);
  } catch (const simdjson::simdjson_error& error) {
    throw bad_input(path, std::string("not a whole byte-level BPE tokenizer: ") + error.what(),
                    "Fetch the file again, or give the prompt as token ids, with --tokens.");
  }
}

}  // namespace spillcast
