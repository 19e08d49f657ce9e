#include "gui/panels/verdict_panel.hpp"

#include <QEvent>
#include <QLabel>
#include <QVBoxLayout>

#include "api/flags.hpp"
#include "gui/panels/look.hpp"
#include "gui/panels/memory_bars.hpp"

namespace spillcast::gui {

VerdictPanel::VerdictPanel() : verdict_(plain_label({})), bars_(new MemoryBars) {
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(10, 10, 10, 10);
  column->setSpacing(4);
  verdict_->setObjectName("verdict");
  column->addWidget(verdict_);
  column->addWidget(bars_);
  reason_ = add_passage("Why this speed");
  remedies_ = add_passage("What would fit");
  warnings_ = add_passage("Warnings");
  assumptions_ = add_passage("Assumed");
  range_ = add_passage("How sure");
  column->addStretch();
  remedies_.text->setTextFormat(Qt::RichText);
  remedies_.text->setTextInteractionFlags(Qt::TextBrowserInteraction);
  connect(remedies_.text, &QLabel::linkActivated, this,
          [this](const QString& place) { Q_EMIT remedy_chosen(settings_of(offered_[place.toInt()])); });
}

VerdictPanel::Passage VerdictPanel::add_passage(const char* heading) {
  const Passage passage{plain_label(heading, "heading"), plain_label({})};
  passage.text->setObjectName(heading);
  passage.text->setTextInteractionFlags(Qt::TextSelectableByMouse);
  layout()->addWidget(passage.heading);
  layout()->addWidget(passage.text);
  return passage;
}

void VerdictPanel::Passage::show_sentences(const std::vector<std::string>& sentences) const {
  show_text(qt_text(sentences.size() > 1 ? "• " + join(sentences, "\n• ") : join(sentences, "")));
}

void VerdictPanel::Passage::show_text(const QString& words) const {
  text->setText(words);
  text->setVisible(!words.isEmpty());
  heading->setVisible(!words.isEmpty());
}

void VerdictPanel::show_remedies() {
  QString links;
  for (std::size_t place = 0; place < offered_.size(); ++place) {
    links += "<p style='margin:0 0 5px 0'><a href='" + QString::number(place) +
             "' style='color:" + QColor(current_theme().accent).name() + "'>" +
             html_text(offered_[place].description) + "</a></p>";
  }
  remedies_.show_text(links);
}

void VerdictPanel::changeEvent(QEvent* event) {
  if (event->type() == QEvent::StyleChange && !offered_.empty()) show_remedies();
}

void VerdictPanel::show_prediction(const Prediction& prediction) {
  verdict_->setText(qt_text((prediction.fits ? "✓ " : "✗ ") + prediction.verdict));
  set_style(verdict_, prediction.fits ? "good" : "bad");
  bars_->show_memory(prediction.memory);
  offered_ = prediction.remedies;
  show_remedies();
  reason_.show_sentences({prediction.reason});
  range_.show_sentences({prediction.range_basis});
  warnings_.show_sentences(prediction.warnings);
  assumptions_.show_sentences(prediction.assumptions);
}

}  // namespace spillcast::gui
