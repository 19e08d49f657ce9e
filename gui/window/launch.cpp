#include "gui/window/launch.hpp"

#include <QAction>
#include <QApplication>
#include <QCommandLineParser>

#include "gui/panels/causes_list.hpp"
#include "gui/panels/explorer.hpp"
#include "gui/panels/sweep_page.hpp"
#include "gui/panels/timeline_view.hpp"
#include "gui/window/main_window.hpp"

namespace spillcast::gui {
namespace {

constexpr QSize smallest_size(800, 480);
constexpr int longest_side = 8192;

constexpr const char* help = R"(Shows predicted and measured timelines.

Usage: spillcast-gui [SCENARIO] [TRACE [TRACE]] [OPTIONS]

  --set KEY=VALUE       Set a key of the scenario
  --here                Read the scenario's machine from this computer
  --screenshot OUT.png  Write a picture of the window and exit; needs no display
  --size WxH            The window's size, such as 1920x1080
  --theme NAME          system, light or dark
  --range FROM:TO       Zoom to a stretch of time, such as 10ms:25ms
  --find TEXT           Search, and select the first match
  --cause N             Go to the Nth cause of a difference
  --critical-path       Light the critical path
  --plan                Open the Plan page
  --vary KEY=VALUES     Open the Sweep page with this key; up to three times
)";

QSize parse_window_size(const QString& text) {
  const QStringList sides = text.toLower().split('x');
  const QSize size(sides.front().toInt(), sides.back().toInt());
  if (sides.size() != 2 || size.width() < smallest_size.width() || size.height() < smallest_size.height() ||
      std::max(size.width(), size.height()) > longest_side) {
    throw bad_input("--size", in_quotes(text.toStdString()) + " is not a size from 800x480 to 8192x8192",
                    "Write it as 1920x1080.");
  }
  return size;
}

TimeRange parse_range(const std::string& text) {
  const std::vector<std::string_view> ends = split(text, ':');
  if (ends.size() == 2) {
    const TimeRange range{parse_duration(ends[0], "--range") * 1e9, parse_duration(ends[1], "--range") * 1e9};
    if (range.start < range.end && range.end <= max_trace_time) return range;
  }
  throw bad_input("--range", in_quotes(text) + " is not a time and then a later one",
                  "Write it as 10ms:25ms.");
}

int parse_rank(const QString& text) {
  if (text.toInt() > 0) return text.toInt();
  throw bad_input("--cause", in_quotes(text.toStdString()) + " is not a rank",
                  "Give 1 for the largest cause.");
}

void arrange_view(MainWindow& window, const Launch& launch) {
  Explorer& explorer = window.explorer();
  if (launch.critical_path) window.action("Critical path")->trigger();
  if (!launch.find.isEmpty()) explorer.search(launch.find, true);
  if (launch.cause) explorer.findChild<CausesList*>()->setCurrentRow(*launch.cause - 1);
  if (launch.plan) window.action("Plan")->trigger();
  if (!launch.vary.empty()) {
    window.findChild<SweepPage*>()->set_variations(launch.vary);
    window.action("Sweep")->trigger();
  }
  if (!launch.range) return;
  explorer.timeline()->change([&](ViewState& state) {
    state.set_viewport({launch.range->start, launch.range->end, state.viewport().width});
  });
}

}  // namespace

Launch parse_launch(const QStringList& words, const QString& version) {
  QCommandLineParser parser;
  for (const char* name : {"set", "screenshot", "size", "theme", "range", "find", "cause", "vary"}) {
    parser.addOption({QString(name), {}, "VALUE"});
  }
  parser.addOptions({QCommandLineOption("here"), QCommandLineOption("critical-path"),
                     QCommandLineOption("plan"), QCommandLineOption(QStringList{"h", "help"}),
                     QCommandLineOption("version")});
  if (!parser.parse(words)) {
    throw bad_input("", printable(parser.errorText().toStdString()),
                    "spillcast-gui --help lists the options.");
  }
  Launch launch{.paths = parser.positionalArguments(),
                .overrides = {.here = parser.isSet("here")},
                .screenshot = parser.value("screenshot"),
                .find = parser.value("find"),
                .critical_path = parser.isSet("critical-path"),
                .plan = parser.isSet("plan"),
                .vary = parser.values("vary")};
  for (const QString& text : launch.vary) parse_variation(text.toStdString());
  if (std::cmp_greater(launch.vary.size(), SweepPage::most_keys)) {
    throw bad_input("--vary", "the window has room for three keys", "Use `spillcast sweep` for more.");
  }
  for (const QString& setting : parser.values("set"))
    launch.overrides.settings.push_back(parse_setting(setting.toStdString()));
  if (parser.isSet("screenshot") && launch.screenshot.isEmpty()) {
    throw bad_input("--screenshot", "the file name is empty", "Name a file, such as timeline.png.");
  }
  if (parser.isSet("size")) launch.size = parse_window_size(parser.value("size"));
  if (parser.isSet("theme")) launch.look = parse_name<Look>(parser.value("theme").toStdString(), "--theme");
  if (parser.isSet("range")) launch.range = parse_range(parser.value("range").toStdString());
  if (parser.isSet("cause")) launch.cause = parse_rank(parser.value("cause"));
  if (parser.isSet("version")) launch.reply = "spillcast-gui " + version + "\n";
  if (parser.isSet("help")) launch.reply = help;
  return launch;
}

void start_window(MainWindow& window, const Launch& launch) {
  if (launch.look) apply_look(*launch.look);
  if (launch.size) window.resize(*launch.size);
  window.show();
  if (launch.paths.empty() && launch.overrides.settings.empty()) return;
  QObject::connect(
      &window.session(), &Session::opened, &window, [&window, launch] { arrange_view(window, launch); },
      Qt::SingleShotConnection);
  window.open(launch.paths, launch.overrides);
}

void settle(MainWindow& window) {
  do {
    while (has_pending_jobs(window)) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    // A new size can lead to a new layout, which is posted in its turn, and that to a new plot.
    for (int round = 0; round < 3; ++round) QApplication::processEvents();
  } while (has_pending_jobs(window));
}

}  // namespace spillcast::gui
