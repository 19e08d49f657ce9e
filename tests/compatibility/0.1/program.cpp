// Written against release 0.1, and never to be changed:  program STORED_FOLDER SCRATCH_FOLDER

#include <cmath>
#include <cstdio>
#include <spillcast/spillcast.hpp>
#include <stdexcept>

namespace {

void expect(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

bool near(double value, double expected) {
  return std::abs(value / expected - 1) < 0.05;
}

void ask(const std::string& stored) {
  const spillcast::Question question{.file = stored + "/scenario.toml", .settings = {{"job.output", "2"}}};
  const spillcast::Prediction prediction = spillcast::predict(question);
  expect(prediction.fits && prediction.bottleneck == "link", "predict");
  // 13.3 GB of weights cross a link of 10 GB/s for each token.
  expect(near(prediction.figure("decode_tokens_per_s")->value, 10 / 13.3), "figure");
  expect(spillcast::to_json(prediction).starts_with('{'), "to_json");
  expect(spillcast::describe_model(question).layers == 32, "describe_model");

  const spillcast::PlanResult plans =
      spillcast::plan(question, {.goal = spillcast::Goal::latency, .advise = false});
  expect(
      spillcast::predict(plans.best.scenario).figure("total_s")->value < prediction.figure("total_s")->value,
      "plan");

  const spillcast::Sweep grid = spillcast::sweep(question, {.vary = {{"job.batch", {"1", "2"}}}});
  expect(grid.points.size() == 2 && grid.points[1].prediction.fits, "sweep");

  try {
    spillcast::predict({.settings = {spillcast::parse_setting("model.name=no such model")}});
    expect(false, "no error");
  } catch (const spillcast::Error& error) {
    expect(error.kind() == spillcast::ErrorKind::bad_input, "error");
  }
}

/// The trace has a copy of 4 ms, and then a kernel of 1 ms.
void study(const std::string& stored, const std::string& scratch) {
  const spillcast::Trace trace = spillcast::read_trace(stored + "/recording.json");
  expect(trace.span_count() == 5 && trace.synchronizations().size() == 1, "read_trace");
  expect(spillcast::profile_trace(trace).devices.size() == 1, "profile");

  spillcast::Trace faster;
  const spillcast::Replay replay = spillcast::replay_trace(trace, {.speeds = {.link = 2}}, &faster);
  expect(near(replay.measured_s, 0.005) && near(replay.replayed_s, 0.003), "replay");
  spillcast::write_trace(faster, scratch + "/faster.json");
  expect(spillcast::compare_files(scratch + "/faster.json", stored + "/recording.json").steps_matched == 5,
         "compare");
}

}  // namespace

int main(int argc, char** argv) try {
  expect(argc == 3, "usage");
  ask(argv[1]);
  study(argv[1], argv[2]);
  std::puts("ok");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "failed: %s\n", error.what());
  return 1;
}
