#include "base/units.hpp"

#include "tests/support/errors.hpp"

namespace spillcast {
namespace {

TEST(Units, SizesTakeAnyCaseAndSpacing) {
  EXPECT_EQ(parse_size("24gb", "x"), 24'000'000'000);
  EXPECT_EQ(parse_size(" 1.5 GiB ", "x"), 1'610'612'736);
  EXPECT_EQ(parse_size("2\u00a0MiB", "x"), 2'097'152);
  EXPECT_EQ(parse_size("0", "x"), 0);
  EXPECT_EQ(parse_memory_size("24 GB", "x"), 25'769'803'776);
  EXPECT_EQ(parse_memory_size("24G", "x"), 25'769'803'776);
}

TEST(Units, RatesTellBitsFromBytes) {
  EXPECT_DOUBLE_EQ(parse_rate("25 gb/s", "x"), 25e9);
  EXPECT_DOUBLE_EQ(parse_rate("25 GBps", "x"), 25e9);
  EXPECT_DOUBLE_EQ(parse_rate("10 Gbps", "x"), 1.25e9);
  EXPECT_DOUBLE_EQ(parse_rate("6 Gb/s", "x"), 0.75e9);
  EXPECT_DOUBLE_EQ(parse_rate("10 Gbit/s", "x"), 1.25e9);
  EXPECT_DOUBLE_EQ(parse_frequency("4.5 GHz", "x"), 4.5e9);
  EXPECT_DOUBLE_EQ(parse_duration("5 ms", "x"), 0.005);
}

TEST(Units, BadQuantitiesNameThePlaceAndTheCause) {
  EXPECT_THAT(error_of([] { parse_rate("25", "link"); }), HasSubstr("link: '25' has no unit"));
  EXPECT_THAT(error_of([] { parse_rate("0 GB/s", "x"); }), HasSubstr("above zero"));
  EXPECT_THAT(error_of([] { parse_rate("7 GB", "x"); }), HasSubstr("unknown unit"));
  EXPECT_THAT(error_of([] { parse_size("-1 GB", "x"); }), HasSubstr("negative"));
  EXPECT_THAT(error_of([] { parse_size("1,5 GB", "x"); }), HasSubstr("comma"));
  EXPECT_THAT(error_of([] { parse_size("1e30 GB", "x"); }), HasSubstr("too large"));
  EXPECT_THAT(error_of([] { parse_size("nan GB", "x"); }), HasSubstr("number"));
  EXPECT_THAT(error_of([] { checked_product(gib * 4, gib * 4); }), HasSubstr("limit"));
}

TEST(Units, FiguresKeepThreeDigits) {
  EXPECT_EQ(format_number(0.07142), "0.0714");
  EXPECT_EQ(format_number(9.998), "10.0");
  EXPECT_EQ(format_number(1234567), "1,234,567");
  EXPECT_EQ(format_size(1536 * mib), "1.50 GiB");
  EXPECT_EQ(format_rate(25e9), "25.0 GB/s");
  EXPECT_EQ(format_duration(450), "7.50 min");
  EXPECT_EQ(format_duration(0.0021), "2.10 ms");
}

}  // namespace
}  // namespace spillcast
