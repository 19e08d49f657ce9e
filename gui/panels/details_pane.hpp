#pragma once

#include <QTextBrowser>

#include "gui/layout/details.hpp"

namespace spillcast::gui {

class DetailsPane : public QTextBrowser {
  Q_OBJECT

 public:
  DetailsPane();

  void show_details(Details details);

 Q_SIGNALS:
  void span_chosen(spillcast::gui::SpanRef span);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  Details details_;
};

QString tooltip_html(const Details& details);

}  // namespace spillcast::gui
