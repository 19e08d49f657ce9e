#include "cli/text/prediction_text.hpp"

#include "base/field.hpp"
#include "cli/text/layout.hpp"
#include "cli/text/memory_bars.hpp"
#include "cli/text/sketch_text.hpp"
#include "tests/support/errors.hpp"

namespace spillcast {
namespace {

using ::testing::Not;
using ::testing::StartsWith;

Prediction streaming() {
  return {
      .fits = true,
      .subject = "opt-175b (fp16) on rtx-4090 with 512 GiB of RAM: 1 x 512 tokens in, 32 out",
      .verdict = "It fits, with 4% of the weights on the GPU and the rest streamed from RAM.",
      .figures = {{"total_s", 400, 360, 480},
                  {"first_token_s", 12.5, 11, 15},
                  {"decode_tokens_per_s", 0.08, 0.07, 0.09},
                  {"peak_gpu_bytes", 23.0 * gib, 23.0 * gib, 23.0 * gib},
                  {"max_context", 2048, 2048, 2048}},
      .bottleneck = "link",
      .reason =
          "Each token moves 312 GiB of weights over PCIe 4.0 x16 at 26.5 GB/s, and the GPU waits for them.",
      .busy = {{"gpu_memory", 0.03}, {"link", 0.998}, {"ram", 0.12}, {"disk", 0}},
      .memory = {{"gpu",
                  "GPU",
                  24 * gib,
                  23 * gib,
                  {{"weights", 13 * gib},
                   {"kv", 3 * gib},
                   {"activations", mib},
                   {"buffers", 6 * gib},
                   {"runtime", gib}}},
                 {"ram", "RAM", 512 * gib, 313 * gib, {{"weights", 312 * gib}, {"runtime", gib}}},
                 {"disk", "Disk"}},
      .sketch = {"decode step 2 of 31, layers 0 to 2 of 96",
                 3,
                 {{"Copy in", {{0, 1, 1}, {1, 2, 2}, {2, 3, 3}}}, {"GPU", {{0, 0.01, 0}, {1, 1.01, 1}}}}},
      .assumptions = {"The link is taken to be PCIe 4.0 x16, which copies 26.5 GB/s (machine.pcie)."}};
}

Prediction too_large() {
  return {.subject = "a\x1b[31m model",
          .verdict = "It does not fit: the GPU is 8.00 GiB short.",
          .memory = {{"gpu", "GPU", 24 * gib, 32 * gib, {{"weights", 16 * gib}, {"kv", 16 * gib}}}},
          .remedies = {{"Keep the KV cache in RAM", "--set plan.kv=ram"}}};
}

TEST(PredictionText, StartsWithTheVerdictAndGivesRanges) {
  const std::string text = prediction_text(streaming(), {});
  EXPECT_THAT(text, StartsWith("✓ It fits"));
  for (const char* wanted : {"0.0800 tokens/s", "likely 0.0700 to 0.0900", "likely 11.1 to 14.3 s",
                             "6.67 min", "likely 6.00 to 8.00 min", "What limits it: Link to the GPU",
                             ">99%  ◀ the limit", "23.0 GiB of 24.0 GiB", "2,048 tokens", "(machine.pcie)"}) {
    EXPECT_THAT(text, HasSubstr(wanted));
  }
  EXPECT_THAT(text, Not(HasSubstr("Disk")));
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
}

TEST(PredictionText, StaysInsideTheWindow) {
  for (const int width : {70, 80, 100}) {
    for (const Prediction& prediction : {streaming(), too_large()}) {
      const std::string text = prediction_text(prediction, {.colour = true, .width = width});
      for (const std::string_view line : split(text, '\n')) EXPECT_LE(display_width(line), width) << line;
    }
  }
}

TEST(PredictionText, SaysWhatWouldFitAndKeepsUsersTextHarmless) {
  const std::string text = prediction_text(too_large(), {});
  EXPECT_THAT(text, StartsWith("✗ It does not fit"));
  EXPECT_THAT(text, HasSubstr("--set plan.kv=ram\n"));
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
  EXPECT_THAT(text, Not(HasSubstr("Speed")));
}

TEST(MemoryBars, WhatDoesNotFitSpillsPastTheBracket) {
  // 60 cells for 32 GiB: 30 for each part, and the bracket after 45.
  const std::string text = memory_bars(too_large().memory, {});
  EXPECT_THAT(text, HasSubstr("[" + repeated("█", 30) + repeated("▒", 15) + "]" + repeated("▒", 15) + " "));
  EXPECT_THAT(text, HasSubstr("8.00 GiB too much"));
}

TEST(MemoryBars, TheSmallestPartAndTheSlightestOverflowShow) {
  const std::vector<MemoryUse> memory{{"gpu", "GPU", gib, gib + 1, {{"weights", gib}, {"kv", 1}}}};
  EXPECT_THAT(memory_bars(memory, {}), HasSubstr("[" + repeated("█", 59) + "]▒ "));
}

TEST(SketchText, DrawsLayersToScale) {
  // 72 cells for 3 s: 24 to a layer. A hundredth of a second is under half a cell.
  const std::string text = sketch_text(streaming().sketch, {});
  EXPECT_THAT(text,
              HasSubstr("1" + repeated("▓", 23) + "2" + repeated("█", 23) + "3" + repeated("▓", 23) + "\n"));
  EXPECT_THAT(text, HasSubstr("|" + repeated("·", 23) + "|" + repeated("·", 47) + "\n"));
}

TEST(PredictionJson, HasTheFiguresAtTheTopAndBytesAsIntegers) {
  const Value document = parse_json(to_json(streaming()), "");
  const Field json(document, "");
  EXPECT_EQ(json.at("version").integer(), 1);
  EXPECT_TRUE(json.at("fits").flag());
  EXPECT_EQ(json.at("total_s").number(), 400);
  EXPECT_EQ(json.at("peak_gpu_bytes").value().kind(), Value::Kind::integer);
  EXPECT_EQ(json.at("max_context").value().kind(), Value::Kind::integer);
  EXPECT_EQ(to_json(json.at("range").at("total_s").value()), "[360.0, 480.0]");
  EXPECT_EQ(json.at("busy").at("link").number(), 0.998);
  EXPECT_EQ(json.at("memory").at("gpu").at("parts").at("kv").integer(), 3 * gib);
}

TEST(Layout, WrapsAlignsAndShortens) {
  EXPECT_EQ(wrapped("één two three", 9, "• "), "• één two\n  three\n");
  EXPECT_EQ(table({{"a", "1", "x"}, {"ébc", "22", ""}}, "lr", 1), " a     1  x\n ébc  22\n");
  EXPECT_EQ(shortened("ééééé", 3), "éé…");
  EXPECT_EQ(bar(0.375, 4, {}), "█▌··");
}

}  // namespace
}  // namespace spillcast
