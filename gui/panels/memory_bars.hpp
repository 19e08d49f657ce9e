#pragma once

#include <QWidget>

#include "api/prediction.hpp"
#include "gui/paint/canvas.hpp"

namespace spillcast::gui {

/// A bar for each memory, split by what it holds. The accessible description has the figures.
class MemoryBars : public QWidget {
  Q_OBJECT

 public:
  void show_memory(std::vector<MemoryUse> memory);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  std::vector<MemoryUse> memory_;
  Lettering lettering_;
};

}  // namespace spillcast::gui
