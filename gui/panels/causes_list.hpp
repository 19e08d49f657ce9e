#pragma once

#include <QListWidget>

#include "traces/comparison.hpp"

namespace spillcast::gui {

/// The ranked causes of a difference. A row is a place in `Comparison::causes`.
class CausesList : public QListWidget {
  Q_OBJECT

 public:
  CausesList();

  void show_causes(const std::vector<Cause>& causes);

 Q_SIGNALS:
  void cause_chosen(int row);

 protected:
  void paintEvent(QPaintEvent* event) override;
};

}  // namespace spillcast::gui
