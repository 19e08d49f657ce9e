#include <QApplication>
#include <csignal>
#include <cstdio>

#include "base/installed.hpp"
#include "gui/paint/picture.hpp"
#include "gui/window/launch.hpp"
#include "gui/window/main_window.hpp"

namespace spillcast::gui {
namespace {

/// Qt would abort, with advice on reinstalling the program.
void require_display() {
  for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) {
    if (!qEnvironmentVariableIsEmpty(name)) return;
  }
  throw failure("", "there is no display to open a window on",
                "Add --screenshot OUT.png for a picture, or connect with ssh -X.");
}

/// The picture is written even if a file would not open, since it shows the message.
void take_screenshot(MainWindow& window, const QString& path) {
  settle(window);
  write_png(window.grab().toImage(), path.toStdString());
  if (!window.notice().isEmpty())
    throw bad_input("", window.notice().replace("\n", "\n  ").toStdString(), "");
}

int run_desktop(int argc, char** argv) {
  QStringList words;
  for (int index = 0; index < argc; ++index) words.append(QString::fromLocal8Bit(argv[index]));
  const Launch launch = parse_launch(words, SPILLCAST_VERSION);
  if (!launch.reply.isEmpty()) return std::fputs(qPrintable(launch.reply), stdout) < 0 ? 1 : 0;
  const bool interactive = launch.screenshot.isEmpty();
  if (interactive) {
    require_display();
  } else {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qputenv("QT_QPA_PLATFORMTHEME", "");
    qputenv("QT_LOGGING_RULES", "default.warning=false");
  }
  // An installation may carry a Qt of its own.
  QApplication::addLibraryPath(QString::fromStdString(installed_path("lib/spillcast/plugins")));
  int program_name_only = 1;
  const QApplication application(program_name_only, argv);
  QApplication::setApplicationName("spillcast");
  QApplication::setApplicationVersion(SPILLCAST_VERSION);
  QApplication::setDesktopFileName("spillcast");
  MainWindow window(interactive ? default_preferences_path() : QString());
  start_window(window, launch);
  if (interactive) return QApplication::exec();
  take_screenshot(window, launch.screenshot);
  return 0;
}

}  // namespace
}  // namespace spillcast::gui

int main(int argc, char** argv) {
  // A file size limit becomes a failed write, so a run still removes its scratch files.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return spillcast::gui::run_desktop(argc, argv);
  } catch (const spillcast::Error& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return static_cast<int>(error.kind());
  }
}
