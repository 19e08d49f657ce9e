#include "gui/window/preferences.hpp"

#include <QSettings>
#include <QStandardPaths>

namespace spillcast::gui {
namespace {

constexpr int preferences_version = 1;
constexpr int most_recent = 10;

template <class Item>
QList<Item> read_list(const QSettings& file, const QString& group) {
  QList<Item> items;
  while (file.contains(group + QString::number(items.size()))) {
    items.append(qvariant_cast<Item>(file.value(group + QString::number(items.size()))));
  }
  return items;
}

template <class Item>
void write_list(QSettings& file, const QString& group, const QList<Item>& items) {
  for (qsizetype index = 0; index < items.size(); ++index)
    file.setValue(group + QString::number(index), items[index]);
}

}  // namespace

void Preferences::add_recent(const QStringList& paths) {
  recent.removeAll(paths);
  recent.prepend(paths);
  recent = recent.mid(0, most_recent);
}

Preferences load_preferences(const QString& path) {
  if (path.isEmpty()) return {};
  const QSettings file(path, QSettings::IniFormat);
  if (file.value("version").toInt() != preferences_version) return {};
  Preferences preferences{.recent = read_list<QStringList>(file, "recent/"),
                          .geometry = file.value("geometry").toByteArray(),
                          .splitters = read_list<QByteArray>(file, "splitters/"),
                          .shows_what_if = file.value("what_if", true).toBool(),
                          .shows_side_panel = file.value("side_panel", true).toBool()};
  for (const Look look : {Look::light, Look::dark}) {
    if (file.value("theme").toString() == qt_text(name_of(look))) preferences.look = look;
  }
  return preferences;
}

void save_preferences(const Preferences& preferences, const QString& path) {
  if (path.isEmpty()) return;
  QSettings file(path, QSettings::IniFormat);
  file.clear();
  file.setValue("version", preferences_version);
  file.setValue("theme", qt_text(name_of(preferences.look)));
  file.setValue("geometry", preferences.geometry);
  file.setValue("what_if", preferences.shows_what_if);
  file.setValue("side_panel", preferences.shows_side_panel);
  write_list(file, "recent/", preferences.recent);
  write_list(file, "splitters/", preferences.splitters);
}

QString default_preferences_path() {
  return QStandardPaths::writableLocation(QStandardPaths::GenericConfigLocation) + "/spillcast/desktop.ini";
}

}  // namespace spillcast::gui
