#include "base/as_saved.hpp"
#include "base/field.hpp"
#include "tests/support/errors.hpp"

namespace spillcast {
namespace {

TEST(Documents, TomlAndJsonGiveTheSameValue) {
  const std::string expected = R"({"a": {"b": [1, 2.5], "c": "x\"y", "d": true}})";
  EXPECT_EQ(to_json(parse_json(expected, "f"), 0), expected);
  EXPECT_EQ(to_json(parse_toml("[a]\nb = [1, 2.5]\nc = 'x\"y'\nd = true", "f"), 0), expected);
}

TEST(Documents, MistakesNameTheirPlace) {
  EXPECT_THAT(error_of([] { parse_json("{\n\"a\": }", "f.json"); }), HasSubstr("f.json, line 2"));
  EXPECT_THAT(error_of([] { parse_toml("\n\na = 3 GB", "f.toml"); }), HasSubstr("f.toml, line 3"));
  const Value document = parse_toml("[job]\nbatch = -1", "f.toml");
  EXPECT_THAT(error_of([&] { Field(document, "f.toml").at("job").at("batch").integer(1, 9); }),
              HasSubstr("f.toml, line 2, job.batch: -1 is out of range"));
}

TEST(Documents, DeepNestingIsRefused) {
  EXPECT_THAT(error_of([] { parse_json(std::string(100'000, '['), "f"); }), HasSubstr("limit of 64"));
  std::string dotted;
  for (int part = 0; part < 100'000; ++part) dotted += "a.";
  EXPECT_THAT(error_of([&] { parse_toml(dotted + "a = 1", "f"); }), HasSubstr("limit of 64"));
}

TEST(Documents, DotsInNumbersAndTextAreNoNesting) {
  std::string numbers;
  for (int count = 0; count < 2000; ++count) numbers += "0.5, ";
  const std::string dots(100, '.');
  const Value value = parse_toml("a = [" + numbers + "] # " + dots + "\nb = \"\\\"" + dots + "\"", "f");
  EXPECT_EQ(value.find("a")->items().size(), 2000);
  EXPECT_EQ(value.find("b")->text(), '"' + dots);
}

TEST(Documents, JsonIsReadAsPeopleAndPythonWriteIt) {
  const Value value = parse_json(R"({"a": [0.5, -Infinity,], "b": "NaN,]", /* ' " */ "c": NaN, // last
  })",
                                 "f");
  EXPECT_EQ(to_json(value, 0), R"({"a": [0.5, "-Infinity"], "b": "NaN,]", "c": "NaN"})");
  EXPECT_EQ(to_json(with_lower_case_keys(parse_json(R"({"A": [{"Bc": "De"}]})", "f")), 0),
            R"({"a": [{"bc": "De"}]})");
}

TEST(Documents, PastedTextIsExplained) {
  EXPECT_THAT(error_of([] { parse_json("```json\n{}\n```", "f"); }), HasSubstr("Markdown code fence"));
  EXPECT_THAT(error_of([] { parse_json("{\n\u201ca\u201d: 1}", "f"); }),
              HasSubstr("Line 2 has a curly quote"));
  EXPECT_THAT(error_of([] { parse_json(" ", "f"); }), HasSubstr("It is empty"));
}

TEST(Documents, ANewerVersionSaysSo) {
  const Value version = 2;
  EXPECT_THAT(error_of([&] { check_version(Field(version, "f"), 1); }), HasSubstr("Upgrade"));
}

TEST(Text, UsersTextStaysText) {
  EXPECT_EQ(json_string("a\n\xff"), "\"a\\n\ufffd\"");
  EXPECT_EQ(in_quotes("\x1b[2J"), "'\\x1b[2J'");
  EXPECT_EQ(shell_quoted("it's $x"), "'it'\\''s $x'");
  EXPECT_EQ(shell_quoted("plan.slice=4"), "plan.slice=4");
}

TEST(Text, SuggestsTheNearestNames) {
  const std::vector<std::string> known{"batch", "prompt", "output"};
  EXPECT_EQ(suggest_names("Promt", known), "Did you mean prompt?");
}

}  // namespace
}  // namespace spillcast
