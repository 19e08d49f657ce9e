#pragma once

#include <QSize>
#include <QStringList>
#include <optional>

#include "api/question.hpp"
#include "gui/layout/view_state.hpp"
#include "gui/panels/look.hpp"

namespace spillcast::gui {

class MainWindow;

/// What the command line asks for.
struct Launch {
  QStringList paths;
  /// --set and --here.
  Question overrides;
  QString screenshot;
  std::optional<QSize> size;
  std::optional<Look> look;
  std::optional<TimeRange> range;
  QString find;
  /// Counted from one.
  std::optional<int> cause;
  bool critical_path = false;
  bool plan = false;
  /// KEY=VALUES, for the Sweep page.
  QStringList vary;
  /// Text to print instead of starting: the help or the version.
  QString reply;
};

/// `words` starts with the program's name. Throws bad input.
Launch parse_launch(const QStringList& words, const QString& version);

/// Shows the window and opens the files.
void start_window(MainWindow& window, const Launch& launch);

/// Runs the event loop until the window has no work left.
void settle(MainWindow& window);

}  // namespace spillcast::gui
