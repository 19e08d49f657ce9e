#pragma once

#include <QWidget>
#include <array>

#include "api/prediction.hpp"
#include "gui/paint/canvas.hpp"

namespace spillcast::gui {

/// Shows how the weights are split between GPU, RAM and disk. Dragging a divider asks for another split.
class ShareBar : public QWidget {
  Q_OBJECT

 public:
  ShareBar();

  void show_memory(const std::vector<MemoryUse>& memory);

 Q_SIGNALS:
  /// "{gpu=0.2,ram=0.8}"
  void shares_chosen(const std::string& shares);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  std::array<int, 3> percents() const;
  double x_of(int percent) const;
  int percent_at(double x) const;

  /// In percent: where the GPU's share ends, and where RAM's does.
  std::array<int, 2> dividers_{};
  bool has_gpu_ = true;
  std::optional<int> dragged_;
  Lettering lettering_;
};

}  // namespace spillcast::gui
