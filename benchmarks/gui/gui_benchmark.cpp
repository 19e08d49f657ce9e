// Drives the real widgets on Qt's offscreen platform, which renders in software. Times are CPU times.

#include <benchmark/benchmark.h>
#include <malloc.h>

#include <QApplication>
#include <algorithm>
#include <cmath>
#include <ctime>
#include <random>

#include "gui/panels/explorer.hpp"
#include "gui/panels/timeline_view.hpp"
#include "gui/window/launch.hpp"
#include "gui/window/main_window.hpp"

namespace spillcast::gui {
namespace {

constexpr SpanId span_count = 10'000'000;
constexpr QSize full_hd(1920, 1080);

void start_application() {
  static int argc = 0;
  qputenv("QT_QPA_PLATFORM", "offscreen");
  if (qApp == nullptr) new QApplication(argc, nullptr);
}

/// Of all threads.
double cpu_milliseconds() {
  return 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

double heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

void report_times(benchmark::State& state, std::vector<double> times) {
  std::sort(times.begin(), times.end());
  state.counters["median_ms"] = times[times.size() / 2];
  state.counters["worst_ms"] = times.back();
}

/// Offloaded decoding on eight busy lanes. Each operation has a disk read, a copy and a kernel that wait for
/// each other, a store, CPU work, and three nested calls on a host thread. A counter changes with each.
Trace long_trace() {
  constexpr std::array names{"attention_qkv", "attention", "attention_out", "norm",
                             "ffn_up",        "ffn_gate",  "ffn_down"};
  constexpr int layers = 96;
  Trace trace;
  trace.info() = {.title = "Ten million spans", .origin = TraceOrigin::measured};
  trace.reserve(span_count);
  for (const LaneKind kind : {LaneKind::compute, LaneKind::copy_to_device, LaneKind::copy_to_host,
                              LaneKind::disk_read, LaneKind::cpu_compute, LaneKind::host_thread}) {
    trace.add_lane({std::string(name_of(kind)), "", kind, 25e9});
  }
  const CounterId memory = trace.add_counter({"GPU memory", "", 24.0 * gib});
  std::mt19937 random(1);
  Nanoseconds start = 0;
  for (int operation = 0; trace.span_count() < span_count; ++operation) {
    const Nanoseconds period = 20'000 + random() % 200'000;
    const int layer = operation / std::ssize(names);
    const char* name = names[operation % names.size()];
    const auto add = [&](LaneId lane, int from_percent, int to_percent, Role role) {
      return trace.add_span({start + period * from_percent / 100, period * (to_percent - from_percent) / 100,
                             lane, name, role, period * 20, 0, name,
                             TraceStep{"decode", layer / layers, layer % layers, name, lane}});
    };
    const SpanId read = add(3, 0, 20, Role::weight);
    const SpanId copy = add(1, 20, 60 + operation % 30, operation % 7 == 1 ? Role::kv : Role::weight);
    trace.add_flow(read, copy);
    trace.add_flow(copy, add(0, 60 + operation % 30, 100, Role::weight));
    add(2, 50, 95, Role::activation);
    add(4, 5, 15, Role::kv);
    for (const int depth : {0, 10, 20}) add(5, depth, 95 - depth, Role::other);
    trace.add_sample(memory, start, static_cast<double>(10 * gib + period * 50'000));
    start += period;
  }
  return trace;
}

struct LongScene {
  SharedScene scene;
  double bytes_per_span = 0;
};

const LongScene& long_scene() {
  static const LongScene made = [] {
    const double before = heap_bytes();
    const SharedScene scene = make_scene({{show_trace(long_trace())}});
    return LongScene{scene, (heap_bytes() - before) / span_count};
  }();
  return made;
}

/// Zooms from the whole trace to ten nanoseconds, in steps of a fifth, and each frame at a new random place.
/// Arguments: how many times the trace is shown, and whether the critical path is lit.
void frames(benchmark::State& state) {
  start_application();
  SharedScene scene = long_scene().scene;
  if (state.range(0) == 2) scene = std::make_shared<const Scene>(Scene{{scene->sides[0], scene->sides[0]}});
  TimelineView view;
  view.resize(full_hd);
  view.show_scene(scene, false);
  if (state.range(1) != 0) {
    view.change([&](ViewState& each) {
      each.highlight = std::make_shared<Highlight>(Highlight::critical_path(*scene));
    });
  }
  view.show();
  QApplication::processEvents();
  std::mt19937 random(2);
  std::vector<double> times;
  const Viewport whole = view.state()->whole();
  for ([[maybe_unused]] const auto sweep : state) {
    for (int step = 0; whole.length() / std::pow(1.2, step) > shortest_view_ns; ++step) {
      const double before = cpu_milliseconds();
      view.change([&](ViewState& each) {
        each.set_viewport(whole.zoomed(random() % whole.width, std::pow(1.2, step)));
      });
      view.viewport()->repaint();
      times.push_back(cpu_milliseconds() - before);
    }
  }
  report_times(state, times);
  state.counters["frames"] = static_cast<double>(times.size());
  state.counters["bytes_per_span"] = long_scene().bytes_per_span;
}
BENCHMARK(frames)
    ->ArgNames({"traces", "lit"})
    ->Args({1, 0})
    ->Args({1, 1})
    ->Args({2, 0})
    ->Iterations(3)
    ->Unit(benchmark::kMillisecond);

/// From an edit to the repainted window. The argument is whether a result is pinned.
void what_if(benchmark::State& state) {
  start_application();
  MainWindow window;
  start_window(window, {.overrides = {.settings = {{"model.name", "opt-175b"},
                                                   {"machine.gpu", "rtx-4090"},
                                                   {"machine.ram", "512GiB"}}},
                        .size = full_hd});
  settle(window);
  window.session().set_pinned(state.range(0) != 0);
  settle(window);
  std::vector<double> times;
  for ([[maybe_unused]] const auto edit : state) {
    const double before = cpu_milliseconds();
    window.session().edit({"job.batch", std::to_string(2 + times.size() % 4)});
    settle(window);
    times.push_back(cpu_milliseconds() - before);
  }
  if (window.explorer().timeline()->state() == nullptr) return state.SkipWithError("no timeline was drawn");
  report_times(state, times);
}
BENCHMARK(what_if)->ArgName("pinned")->Arg(0)->Arg(1)->Iterations(40)->MeasureProcessCPUTime()->Unit(
    benchmark::kMillisecond);

}  // namespace
}  // namespace spillcast::gui
