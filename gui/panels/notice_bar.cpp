#include "gui/panels/notice_bar.hpp"

#include <QHBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

#include "gui/panels/look.hpp"

namespace spillcast::gui {
namespace {

constexpr int progress_steps = 1000;

/// Lays out a hidden bar with `parts` and then a button, which it returns.
QPushButton* fill_bar(QFrame* bar, const char* style, std::initializer_list<QWidget*> parts,
                      const char* button_text) {
  bar->setProperty("style", style);
  bar->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
  bar->hide();
  auto* row = new QHBoxLayout(bar);
  row->setContentsMargins(12, 6, 12, 7);
  row->setSpacing(12);
  for (QWidget* part : parts) row->addWidget(part, 1);
  auto* button = new QPushButton(button_text);
  row->addWidget(button);
  return button;
}

}  // namespace

NoticeBar::NoticeBar() : label_(plain_label({})) {
  label_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  connect(fill_bar(this, "notice", {label_}, "Dismiss"), &QPushButton::clicked, this,
          [this] { show_message({}); });
}

void NoticeBar::show_message(const std::string& message) {
  label_->setText(qt_text(message).replace("\n  ", "\n"));
  setVisible(!message.empty());
}

QString NoticeBar::message() const {
  return label_->text();
}

ProgressBanner::ProgressBanner() : label_(plain_label({})), bar_(new QProgressBar) {
  bar_->setTextVisible(false);
  connect(fill_bar(this, "progress", {label_, bar_}, "Cancel"), &QPushButton::clicked, this,
          &ProgressBanner::cancelled);
}

void ProgressBanner::show_progress(const std::string& activity, double share) {
  label_->setText(qt_text(activity));
  bar_->setRange(0, share > 0 ? progress_steps : 0);
  bar_->setValue(qRound(share * progress_steps));
  show();
}

}  // namespace spillcast::gui
