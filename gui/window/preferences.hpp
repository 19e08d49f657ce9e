#pragma once

#include <QByteArray>
#include <QList>
#include <QStringList>

#include "gui/panels/look.hpp"

namespace spillcast::gui {

/// What the window remembers between starts.
struct Preferences {
  Look look = Look::system;
  /// Newest first. Each entry is the files that were opened together.
  QList<QStringList> recent;
  QByteArray geometry;
  QList<QByteArray> splitters;
  bool shows_what_if = true;
  bool shows_side_panel = true;

  void add_recent(const QStringList& paths);
};

/// The defaults, if there is no such file or it is of another version.
Preferences load_preferences(const QString& path);
/// An empty path saves nothing.
void save_preferences(const Preferences& preferences, const QString& path);
/// ~/.config/spillcast/desktop.ini
QString default_preferences_path();

}  // namespace spillcast::gui
