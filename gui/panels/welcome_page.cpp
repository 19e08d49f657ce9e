#include "gui/panels/welcome_page.hpp"

#include <QApplication>
#include <QFileInfo>
#include <QGridLayout>
#include <QLabel>
#include <QPushButton>

#include "gui/panels/look.hpp"

namespace spillcast::gui {
namespace {

constexpr int page_width = 940;
constexpr int cards_per_row = 3;
constexpr int most_recent_shown = 5;

/// A button that is as tall as the labels inside it.
class Card : public QPushButton {
 public:
  QSize sizeHint() const override { return layout()->sizeHint(); }
  QSize minimumSizeHint() const override { return layout()->minimumSize(); }
};

QLayout* masthead(QPushButton* open) {
  auto* icon = new QLabel;
  icon->setPixmap(QApplication::windowIcon().pixmap(64, 64));
  auto* words = new QVBoxLayout;
  words->setSpacing(0);
  words->addWidget(plain_label("spillcast", "banner"));
  words->addWidget(plain_label("Will it fit, how fast will it run, why, and what should change?", "faint"));
  auto* row = new QHBoxLayout;
  row->setSpacing(16);
  row->addWidget(icon);
  row->addLayout(words, 1);
  row->addWidget(open);
  return row;
}

}  // namespace

WelcomePage::WelcomePage(const std::vector<Example>& examples) : recent_(new QVBoxLayout) {
  auto* open = new QPushButton("Open a scenario or traces…");
  open->setProperty("style", "main");
  open->setMinimumHeight(34);
  connect(open, &QPushButton::clicked, this, &WelcomePage::open_chosen);

  auto* cards = new QGridLayout;
  cards->setSpacing(12);
  for (int index = 0; index < std::ssize(examples); ++index) {
    cards->addWidget(card_of(examples[index], index), index / cards_per_row, index % cards_per_row);
    cards->setColumnStretch(index % cards_per_row, 1);
  }
  auto* page = new QWidget;
  page->setMaximumWidth(page_width);
  auto* column = new QVBoxLayout(page);
  column->setSpacing(10);
  column->addStretch(2);
  column->addLayout(masthead(open));
  column->addSpacing(14);
  column->addWidget(plain_label("Start from an example, and change anything", "heading"));
  column->addLayout(cards);
  column->addLayout(recent_);
  column->addSpacing(8);
  column->addWidget(plain_label(
      "Or drop files here: a scenario to predict, a trace to explore, or two traces to compare.", "faint"));
  column->addStretch(3);
  recent_->setSpacing(0);
  (new QHBoxLayout(this))->addWidget(page);
}

QWidget* WelcomePage::card_of(const Example& example, int index) {
  auto* card = new Card;
  card->setProperty("style", "card");
  card->setObjectName(qt_text(example.name));
  card->setAccessibleName(qt_text(example.title));
  card->setCursor(Qt::PointingHandCursor);
  card->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  auto* column = new QVBoxLayout(card);
  column->setContentsMargins(14, 12, 14, 12);
  column->addWidget(plain_label(qt_text(example.title), "title"));
  if (!example.description.empty()) column->addWidget(plain_label(qt_text(example.description)));
  column->addStretch();
  const std::string gpu = value_of(example.settings, "machine.gpu");
  const std::string subject =
      value_of(example.settings, "model.name") + " on " + (gpu.empty() ? "this machine" : gpu);
  column->addWidget(plain_label(qt_text(subject), "faint"));
  connect(card, &QPushButton::clicked, this, [this, index] { Q_EMIT example_chosen(index); });
  return card;
}

void WelcomePage::show_recent(const QList<QStringList>& recent) {
  while (const std::unique_ptr<QLayoutItem> item{recent_->takeAt(0)}) {
    item->widget()->hide();
    item->widget()->deleteLater();
  }
  if (!recent.empty()) recent_->addWidget(plain_label("Recent", "heading"));
  for (const QStringList& paths : recent.mid(0, most_recent_shown)) {
    auto* button = new QPushButton(recent_title(paths));
    button->setObjectName("recent");
    button->setProperty("style", "link");
    button->setCursor(Qt::PointingHandCursor);
    button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    button->setToolTip("<p>" + html_text(paths.join('\n').toStdString()) + "</p>");
    connect(button, &QPushButton::clicked, this, [this, paths] { Q_EMIT recent_chosen(paths); });
    recent_->addWidget(button);
  }
}

QString recent_title(const QStringList& paths) {
  QStringList names;
  for (const QString& path : paths) names.append(QFileInfo(path).fileName());
  // One ampersand would mark a mnemonic.
  return names.join(" + ").replace('&', "&&");
}

}  // namespace spillcast::gui
