#include <gmock/gmock.h>

#include <filesystem>

#include "api/replay.hpp"
#include "gui/layout/answer.hpp"
#include "gui/layout/view_state.hpp"
#include "tests/support/paths.hpp"

namespace spillcast::gui {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;

SharedTrace opened(const std::string& path) {
  return load_trace(path, [](const std::string& /*stage*/, double /*share*/) { return true; });
}

/// A closed one has a "+".
std::vector<std::string> headings_of(const Answer& answer) {
  const ViewState view(answer.scene, 1200, 800);
  std::vector<std::string> names;
  for (const Track& track : view.tracks()) {
    if (track.is_heading()) names.push_back((track.collapsed ? "+" : "") + track.name);
  }
  return names;
}

TEST(ShownRecording, AFolderOpensRankByRankAndSaysWhenItIsNotOneJob) {
  REQUIRE_SHARED();
  const TemporaryFolder folder;
  for (const std::string name : {"a100_event_sync.json.gz", "nsys2025_rtx3060_graph.sqlite.gz"})
    std::filesystem::copy_file(shared_path("traces/" + name), folder.path(name));
  const Answer answer = answer_of({{opened(folder.path())}});
  EXPECT_THAT(headings_of(answer), IsSupersetOf({"rank 0 GPU 0", "rank 1 GPU 0"}));
  EXPECT_THAT(answer.scene->trace(0).info().notes, Contains(HasSubstr("not all recorded at one time")));
}

TEST(ShownRecording, AReplayStandsBelowItsRecordingAsAChangeAndNotAnError) {
  REQUIRE_SHARED();
  const SharedTrace recorded = opened(shared_path("traces/a100_alexnet_pageable_htod.json.gz"));
  EXPECT_THAT(headings_of(answer_of({{recorded}})), ElementsAre("Recorded", "GPU 0", "python3.10"));
  Trace replayed;
  replay_trace(recorded->trace, {.fixes = {FindingKind::pageable_copies}}, &replayed);
  const Answer answer = answer_of({{show_trace(std::move(replayed))}, {recorded}});
  EXPECT_THAT(headings_of(answer),
              ElementsAre("Recorded", "GPU 0", "+python3.10", "Replayed", "GPU 0", "+python3.10"));
  EXPECT_EQ(answer.headline.tiles.at(0).label, "Difference");
  EXPECT_EQ(answer.scene->comparison->causes.at(0).kind, CauseKind::copy_rate);
}

}  // namespace
}  // namespace spillcast::gui
