#pragma once

#include <QTreeView>
#include <memory>

#include "api/sweep_report.hpp"

namespace spillcast::gui {

/// The rows of a sweep's report.
class SweepTableView : public QTreeView {
  Q_OBJECT

 public:
  SweepTableView();

  /// Null clears it.
  void show_report(const std::shared_ptr<const SweepReport>& report);

 Q_SIGNALS:
  /// By a click or by Enter. It is the point's place in the sweep.
  void chosen(std::int64_t point);
};

}  // namespace spillcast::gui
