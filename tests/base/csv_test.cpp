#include "base/csv.hpp"

#include "tests/support/errors.hpp"

namespace spillcast {
namespace {

double number_in(char separator, const std::string& cell) {
  return CsvTable(std::string("name") + separator + "x\na" + separator + cell, "t.csv", "name")
      .rows()[0]
      .number("x");
}

std::int64_t integer_in(char separator, const std::string& cell) {
  const CsvTable table(std::string("name") + separator + "x\na" + separator + cell, "t.csv", "name");
  return table.rows()[0].integer("x", 0, 10'000'000);
}

TEST(Csv, PassesOverAllButTheData) {
  const CsvTable table("My results;;\n\n \"Name\" ;Head Dim;\n;;\n# a note\na;1;\nname;head_dim\nb;2",
                       "t.csv", "name");
  ASSERT_EQ(table.rows().size(), 2);
  EXPECT_EQ(table.rows()[0].text("name"), "a");
  EXPECT_EQ(table.rows()[1].number("head_dim"), 2);
  EXPECT_EQ(table.rows()[1].where("name"), "t.csv, line 8, name");
}

TEST(Csv, QuotesHoldSeparatorsQuotesAndLineEnds) {
  const CsvTable table("name,x\n\"a, \"\"b\"\"\nc\",1\n5\" disk\n", "t.csv", "name");
  ASSERT_EQ(table.rows().size(), 2);
  EXPECT_EQ(table.rows()[0].text("name"), "a, \"b\"\nc");
  EXPECT_EQ(table.rows()[1].text("name"), "5\" disk");
  EXPECT_EQ(table.rows()[1].line(), 4);
  EXPECT_EQ(table.rows()[1].find("x"), "");
}

TEST(Csv, ReadsNumbersThatCanMeanOnlyOneThing) {
  EXPECT_EQ(number_in(';', "0,125"), 0.125);
  EXPECT_EQ(number_in('\t', "1,5E-03"), 0.0015);
  EXPECT_EQ(number_in(';', "1.234,5"), 1234.5);
  EXPECT_EQ(number_in(',', "\"1,234.5\""), 1234.5);
  EXPECT_EQ(number_in(',', "+1.234"), 1.234);
  EXPECT_EQ(integer_in(',', "\"4,096\""), 4096);
  EXPECT_EQ(integer_in(',', "4096.0"), 4096);
  EXPECT_EQ(integer_in(';', "4.096"), 4096);
  EXPECT_EQ(integer_in(';', "4\u00a0096"), 4096);
  EXPECT_EQ(integer_in(';', "1.000.000"), 1'000'000);
}

TEST(Csv, RefusesToGuess) {
  EXPECT_THAT(error_of([] { number_in(';', "1,234"); }), HasSubstr("line 2, x: '1,234' could be a fraction"));
  EXPECT_THAT(error_of([] { integer_in(';', "2.000"); }), HasSubstr("could be a fraction"));
  EXPECT_THAT(error_of([] { number_in(',', "0,5"); }), HasSubstr("line 2: 3 cells under 2 columns"));
  EXPECT_THAT(error_of([] { number_in(',', "1 2"); }), HasSubstr("not a number"));
  EXPECT_THAT(error_of([] { number_in(',', "nan"); }), HasSubstr("not a number"));
  EXPECT_THAT(error_of([] { number_in(',', "3 ms"); }), HasSubstr("not a number"));
  EXPECT_THAT(error_of([] { integer_in(',', "1.5"); }), HasSubstr("whole number"));
  EXPECT_THAT(error_of([] { integer_in(',', "1e30"); }), HasSubstr("out of range"));
}

TEST(Csv, NamesWhatIsWrongWithATable) {
  const auto problem = [](const char* text) {
    return error_of([&] { CsvTable(text, "t.csv", "name").require({"name", "x", "y"}); });
  };
  EXPECT_THAT(problem(""), HasSubstr("t.csv: no header row has a column 'name'"));
  EXPECT_THAT(problem("title\nname,z\n"), HasSubstr("line 2: no column x, y"));
  EXPECT_THAT(problem("name,x,X\n"), HasSubstr("two columns are named 'x'"));
  EXPECT_THAT(problem("name,x\na,1\n\"b,2\nc,3\n"), HasSubstr("line 3: a double quote is never closed"));
}

}  // namespace
}  // namespace spillcast
