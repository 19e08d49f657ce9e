// The expected ids are those of Hugging Face's tokenizers library: see scripts/make_oracles.py.
#include "executor/text/tokenizer.hpp"

#include "base/field.hpp"
#include "base/files.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/real_models.hpp"

namespace spillcast {
namespace {

using Ids = std::vector<std::int32_t>;
using testing::AllOf;

std::string oracle_path(const std::string& name) {
  return source_path("tests/data/oracles/" + name + ".json");
}

Value read_oracle(const std::string& name) {
  return parse_json(read_file(oracle_path(name), 1 << 20), name);
}

Ids ids_of(const Field& list) {
  Ids ids;
  for (const Field& id : list.items()) ids.push_back(static_cast<std::int32_t>(id.integer()));
  return ids;
}

void expect_ids(const Tokenizer& tokenizer, const Field& texts, const Field& ids) {
  ASSERT_GT(texts.items().size(), 10);
  for (std::size_t i = 0; i < texts.items().size(); ++i) {
    const std::string text = texts.items()[i].text();
    EXPECT_EQ(tokenizer.encode(text), ids_of(ids.items()[i])) << text;
  }
}

class TrainedTokenizer : public testing::TestWithParam<const char*> {};

TEST_P(TrainedTokenizer, EncodesAsTheLibraryDoes) {
  const Value expected = read_oracle("tokenizers/expected");
  const Field root(expected, "expected.json");
  expect_ids(Tokenizer(oracle_path(std::string("tokenizers/") + GetParam())), root.at("texts"),
             root.at(GetParam()));
}

INSTANTIATE_TEST_SUITE_P(Kinds, TrainedTokenizer,
                         testing::Values("gpt2", "opt", "smollm2", "llama3", "qwen2", "inverted", "prefixed"),
                         [](const auto& kind) { return kind.param; });

class RealTokenizer : public testing::TestWithParam<const char*> {};

TEST_P(RealTokenizer, EncodesAsTheLibraryDoesAndDecodesBack) {
  REQUIRE_MODEL(GetParam());
  const Value expected = read_oracle(std::string("real/") + GetParam());
  const Field root(expected, GetParam());
  const Tokenizer tokenizer(real_model_path(GetParam()) + "/tokenizer.json");
  expect_ids(tokenizer, root.at("texts"), root.at("ids"));
  EXPECT_EQ(tokenizer.decode(ids_of(root.at("tokens"))), root.at("continuation").text());
  for (const Field& text : root.at("texts").items()) {
    EXPECT_EQ(tokenizer.decode(tokenizer.encode(text.text())), text.text());
  }
}

INSTANTIATE_TEST_SUITE_P(Models, RealTokenizer, testing::Values("gpt2", "smollm2"),
                         [](const auto& model) { return model.param; });

TEST(Tokenizer, DecodesEveryByteAndSkipsUnknownIds) {
  const Tokenizer tokenizer(oracle_path("tokenizers/gpt2"));
  std::string text = "<|im_start|>\u00ad\u00e9\U0001f9ea";
  for (int code = 0; code < 128; ++code) text += static_cast<char>(code);
  Ids ids = tokenizer.encode(text);
  ids.insert(ids.end(), {-1, 100000});
  EXPECT_EQ(tokenizer.decode(ids), text);
  EXPECT_EQ(tokenizer.decode(Ids{tokenizer.encode("\u07ff").front()}), "\xdf");
}

class WrittenTokenizer : public testing::Test {
 protected:
  static constexpr const char* byte_level = R"("pre_tokenizer": {"type": "ByteLevel"})";
  static constexpr const char* three_tokens = R"("merges": ["a a"], "vocab": {"a": 0, "b": 1, "aa": 2})";

  Tokenizer read(const std::string& model, const std::string& stages = byte_level) const {
    return Tokenizer(folder_.write("tokenizer.json", R"({"model": {)" + model + "}, " + stages + "}"));
  }

  void expect_refusal(const std::string& cause, const std::string& model,
                      const std::string& stages = byte_level, const std::string& text = "a") const {
    EXPECT_THAT(error_of([&] { read(model, stages).encode(text); }),
                AllOf(HasSubstr("tokenizer.json"), HasSubstr(cause), HasSubstr("--tokens")));
  }

  static std::string split_by(const std::string& regex, const std::string& behavior = "Isolated") {
    return R"("pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "Split", "behavior": ")" +
           behavior + R"(", "pattern": {"Regex": ")" + regex + R"("}}, {"type": "ByteLevel"}]})";
  }

  TemporaryFolder folder_;
};

TEST_F(WrittenTokenizer, MergesLeftmostFirstInAWordOfAnyLength) {
  Ids expected(5000, 2);
  expected.push_back(0);
  EXPECT_EQ(read(three_tokens).encode(std::string(10001, 'a')), expected);
}

TEST_F(WrittenTokenizer, RefusesOtherKinds) {
  expect_refusal("'Unigram'", R"("type": "Unigram", "vocab": [["a", -1.5]])");
  expect_refusal("not byte-level", three_tokens, R"("pre_tokenizer": null)");
  expect_refusal("'Metaspace'", three_tokens, R"("pre_tokenizer": {"type": "Metaspace"})");
  expect_refusal("'NFKC'", three_tokens, byte_level + std::string(R"(, "normalizer": {"type": "NFKC"})"));
  expect_refusal("'BertProcessing'", three_tokens,
                 byte_level + std::string(R"(, "post_processor": {"type": "BertProcessing"})"));
  expect_refusal("'</w>'", three_tokens + std::string(R"(, "end_of_word_suffix": "</w>")"));
  expect_refusal("'MergedWithNext'", three_tokens, split_by("a", "MergedWithNext"));
}

TEST_F(WrittenTokenizer, RefusesDamagedFiles) {
  expect_refusal("merges[1]", R"("vocab": {"a": 0, "aa": 1}, "merges": [["a", "a"], ["aa", "a"]])");
  expect_refusal("is 4000000000", R"("vocab": {"a": 4000000000}, "merges": [])");
  expect_refusal("not a whole", R"("vocab": {"a": 0})");
  expect_refusal("cannot be read", three_tokens, split_by("(a"));
  EXPECT_THAT(error_of([&] { Tokenizer(folder_.path("absent.json")); }), HasSubstr("--tokens"));
}

TEST_F(WrittenTokenizer, RefusesAFileCutAnywhere) {
  const std::string whole = R"({"model": {)" + std::string(three_tokens) + "}, " + split_by("a") + "}";
  for (std::size_t length = 0; length < whole.size(); ++length) {
    const std::string path = folder_.write("cut.json", whole.substr(0, length));
    EXPECT_THAT(error_of([&] { return Tokenizer(path); }), HasSubstr("cut.json")) << length;
  }
}

TEST_F(WrittenTokenizer, RefusesTextThatItCannotEncode) {
  expect_refusal("byte 0x63", three_tokens, byte_level, "abc");
  expect_refusal("limit", three_tokens, split_by("(a|aa)+$"), std::string(60, 'a') + "b");
  EXPECT_THAT(error_of([&] { read(three_tokens).encode("ab\xe9"); }), HasSubstr("byte 3 is not valid UTF-8"));
}

}  // namespace
}  // namespace spillcast
