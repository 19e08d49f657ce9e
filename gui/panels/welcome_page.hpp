#pragma once

#include <QWidget>

#include "gui/layout/inputs.hpp"

class QVBoxLayout;

namespace spillcast::gui {

/// The first screen: the examples, the recent files, and a way to open others.
class WelcomePage : public QWidget {
  Q_OBJECT

 public:
  explicit WelcomePage(const std::vector<Example>& examples);

  /// Each entry is the files that were opened together.
  void show_recent(const QList<QStringList>& recent);

 Q_SIGNALS:
  void open_chosen();
  void example_chosen(int index);
  void recent_chosen(const QStringList& paths);

 private:
  QWidget* card_of(const Example& example, int index);

  QVBoxLayout* recent_;
};

/// "predicted.json + measured.json", for a button or a menu.
QString recent_title(const QStringList& paths);

}  // namespace spillcast::gui
