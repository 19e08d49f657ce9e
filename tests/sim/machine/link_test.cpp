#include <algorithm>

#include "sim/machine/link.hpp"

#include "base/csv.hpp"
#include "base/files.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

Link link_of(std::string_view text) {
  return make_link(parse_slot(text, ""));
}

TEST(Link, TakesTheUsualSpellings) {
  for (const char* text :
       {"4.0 x8", "gen4 x8", "PCIe 4 x8", "pcie4.0x8", "PCI Express Gen 4 X8", "PCI-E 4.0 ×8"}) {
    EXPECT_EQ(link_of(text).name, "PCIe 4.0 x8") << text;
  }
  EXPECT_TRUE(link_of("Unified").unified);
  for (const char* text :
       {"7.0 x16", "4.0 x3", "4.0 x0", "4.0 x32", "4.5 x16", "0 x16", "pcie", "fast", "4 x"}) {
    EXPECT_THAT(error_of([&] { parse_slot(text, "--pcie"); }), HasSubstr("--pcie: unknown link")) << text;
  }
}

TEST(Link, RatesFollowFromTheLine) {
  // 16 GT/s x 128/130 x 16 lanes / 8 = 31.508 GB/s, of which 128 bytes in 152 are data.
  EXPECT_NEAR(link_of("4.0 x16").h2d_bytes_per_s, 26.533e9, 1e6);
  // 2.5 GT/s x 8/10 / 8 = 250 MB/s, of which 64 bytes in 84 are data.
  EXPECT_NEAR(link_of("1.0 x1").h2d_bytes_per_s, 190.476e6, 1e3);
}

TEST(Link, AgreesWithPublishedLargePinnedCopies) {
  REQUIRE_SHARED();
  const CsvTable table(read_text_file(shared_path("micro/link.csv"), mib), "link.csv", "link");
  std::vector<double> errors;
  for (const CsvRow& row : table.rows()) {
    const bool large = row.find("bytes").empty() || row.number("bytes") >= 64e6;
    const bool doubtful = row.find("note").starts_with("doubtful");
    if (!large || doubtful || row.find("memory") != "pinned" || row.text("link").starts_with("nvlink-2"))
      continue;
    const Link link = link_of(row.text("link"));
    const std::string_view direction = row.text("direction");
    const double rate = direction == "d2h"
                            ? link.d2h_bytes_per_s
                            : link.h2d_bytes_per_s * (direction == "both" ? link.duplex_share : 1);
    errors.push_back(std::abs(rate / row.number("bytes_per_s") - 1));
    EXPECT_LT(errors.back(), 0.15) << row.where();
  }
  ASSERT_GE(errors.size(), 20U);
  std::sort(errors.begin(), errors.end());
  EXPECT_LT(errors[errors.size() / 2], 0.05);
}

}  // namespace
}  // namespace spillcast
