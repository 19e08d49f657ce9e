#include "api/predict.hpp"
#include "api/validate_runs.hpp"
#include "base/field.hpp"
#include "base/files.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

// tests/data/accuracy.json is written by scripts/fit_engines.py. These are the allowances on its errors.
constexpr double median_allowance = 0.005;
constexpr double tail_allowance = 0.015;

TEST(PublishedRuns, ScoreNoWorseThanRecorded) {
  REQUIRE_SHARED();
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "too slow without optimisation";
#endif
  const Value document = parse_json(read_file(source_path("tests/data/accuracy.json"), mib), "accuracy.json");
  const Field recorded(document, "accuracy.json");
  const RunValidation validation =
      validate_runs({shared_path("runs/llamacpp.jsonl"), shared_path("runs/offload.jsonl"),
                     shared_path("runs/training.jsonl")});
  for (const RunRow& row : validation.rows) {
    EXPECT_TRUE(row.fits) << row.id << " really ran. " << row.problem;
  }
  EXPECT_EQ(validation.overall.rows, recorded.at("rows_scored").integer());
  EXPECT_LE(validation.overall.median_error, recorded.at("median_error").number() + median_allowance);
  EXPECT_LE(validation.overall.p90_error, recorded.at("p90_error").number() + tail_allowance);
  for (const Score& family : validation.by_family) {
    EXPECT_LE(family.median_error, recorded.at("family_medians").at(family.name).number() + tail_allowance)
        << family.name;
  }
  EXPECT_GE(validation.in_range, 0.7);
  EXPECT_GE(validation.pairs_in_order, 0.95 * static_cast<double>(validation.pairs));
}

void expect_answer(const Field& expected, const Prediction& prediction) {
  ASSERT_EQ(prediction.fits, expected.at("fits").flag()) << prediction.verdict;
  if (const auto bottleneck = expected.find("bottleneck")) {
    EXPECT_EQ(prediction.bottleneck, bottleneck->text());
  }
  const auto ranges = expected.find("range");
  if (!ranges) return;
  for (const auto& [key, range] : ranges->members()) {
    EXPECT_GE(prediction.figure(key)->value, range.items()[0].number()) << key;
    EXPECT_LE(prediction.figure(key)->value, range.items()[1].number()) << key;
  }
}

TEST(PublishedRuns, UsersQuestionsGetTheirKnownAnswers) {
  REQUIRE_SHARED();
  const TemporaryFolder folder;
  const std::string text = read_text_file(shared_path("runs/questions.jsonl"), mib);
  int asked = 0;
  for (const std::string_view line : split(trim(text), '\n')) {
    const Value document = parse_json(line, "questions.jsonl");
    const Field question(document, "questions.jsonl");
    const Field scenario = question.at("scenario");
    SCOPED_TRACE(question.at("id").text());
    expect_answer(question.at("expect"), predict({folder.write("scenario.json", to_json(scenario.value()))}));
    ++asked;
  }
  EXPECT_GE(asked, 7);
}

}  // namespace
}  // namespace spillcast
