#include "gui/panels/plan_page.hpp"

#include <QBoxLayout>
#include <QComboBox>
#include <QEvent>
#include <QLabel>
#include <QLineEdit>
#include <QSplitter>
#include <QTextBrowser>

#include "api/engine_names.hpp"
#include "api/plots.hpp"
#include "gui/panels/look.hpp"
#include "gui/panels/plot_view.hpp"

namespace spillcast::gui {
namespace {

QString link(const char* verb, std::size_t place, const QString& words) {
  return QString("<a href='%1:%2' style='color:%3'>")
             .arg(verb)
             .arg(place)
             .arg(QColor(current_theme().accent).name()) +
         words + "</a>";
}

QString plan_html(const PlanPassage& passage, std::size_t place) {
  const QString faint = "color:" + QColor(current_theme().faint_text).name();
  QString html;
  if (!passage.heading.empty())
    html += "<p style='margin:10px 0 3px 0;" + faint + "'><b>" + html_text(passage.heading) + "</b></p>";
  html += "<p style='margin:0 0 6px 0'>";
  if (!passage.title.empty()) {
    html += "<b>" + html_text(passage.title) + "</b> &nbsp; " + link("show", place, "Timeline") + " &nbsp; " +
            link("copy", place, "Copy&nbsp;command") + "<br>";
  }
  html += html_text(passage.text);
  if (!passage.edits.empty()) html += " &nbsp;" + link("try", place, "Try&nbsp;it");
  if (!passage.code.empty())
    html += "<br><code style='white-space:pre-wrap;" + faint + "'>" + html_text(passage.code) + "</code>";
  return html + "</p>";
}

}  // namespace

PlanPage::PlanPage()
    : goal_(new QComboBox),
      engine_(text_box("For", "any way", [this] { refresh(); })),
      margin_(new QLineEdit),
      target_(new QLineEdit),
      text_(new QTextBrowser) {
  goal_->addItems({"Latency", "Throughput"});
  engine_->addItem(QString());
  for (const std::string& name : engine_names()) engine_->addItem(QString::fromStdString(name));
  margin_->setPlaceholderText("default");
  target_->setPlaceholderText("tokens/s");
  auto* row = new QHBoxLayout;
  const auto add = [&](const char* name, QWidget* box, const char* tip) {
    box->setObjectName(name);
    box->setToolTip(tip);
    box->setMinimumWidth(qobject_cast<QComboBox*>(box) != nullptr ? 92 : 56);
    box->setMaximumWidth(130);
    auto* label = new QLabel(name);
    label->setBuddy(box);
    row->addWidget(label);
    row->addWidget(box, 100);
  };
  add("Goal", goal_, "Latency ends this job soonest. Throughput chooses the batch too");
  add("For", engine_, "Search only what that program can do, and give its command line");
  add("Margin", margin_, "Memory to leave free on each GPU and in RAM, such as 1 GiB");
  add("Target", target_, "The speed that the advice should reach");
  row->addStretch(1);
  text_->setObjectName("plans");
  text_->setOpenLinks(false);
  text_->document()->setDocumentMargin(12);
  QSplitter* answer = thin_splitter(Qt::Vertical, plot(), text_);
  answer->setSizes({4000, 6000});
  lay_out(row, row, "Plan", answer);

  connect(goal_, &QComboBox::activated, this, [this] { refresh(); });
  for (QLineEdit* box : {margin_, target_})
    connect(box, &QLineEdit::editingFinished, this, [this] { refresh(); });
  connect(text_, &QTextBrowser::anchorClicked, this, &PlanPage::follow);
  connect(plot(), &PlotView::chosen, this,
          [this](std::int64_t rank) { Q_EMIT timeline_chosen(passages_[rank].scenario); });
}

PlanForm PlanPage::form() const {
  return {goal_->currentIndex() == 0 ? Goal::latency : Goal::throughput,
          engine_->currentText().trimmed().toStdString(), margin_->text().trimmed().toStdString(),
          target_->text().trimmed().toStdString()};
}

std::string PlanPage::command() const {
  return command_of(settings(), form());
}

StudyPage::Work PlanPage::work() {
  return [this, question = Question{.settings = settings()}, asked = form()](const Progress& progress) {
    PlanOptions options = options_of(asked);
    options.progress = progress;
    const auto result = std::make_shared<const PlanResult>(plan(question, options));
    return [this, result, passages = passages_of(*result)] {
      passages_ = passages;
      // Every bar keeps room for its name.
      plot()->setMinimumHeight(152 + 16 * static_cast<int>(result->alternatives.size()));
      plot()->show_plot([result](const Drawing::Style& look) { return draw(*result, look); });
      show_passages();
    };
  };
}

void PlanPage::clear_answer() {
  passages_.clear();
  plot()->show_plot({});
  text_->clear();
}

void PlanPage::show_passages() {
  QString html;
  for (std::size_t place = 0; place < passages_.size(); ++place) html += plan_html(passages_[place], place);
  text_->setHtml(html);
}

void PlanPage::changeEvent(QEvent* event) {
  if (event->type() == QEvent::StyleChange && !passages_.empty()) show_passages();
}

void PlanPage::follow(const QUrl& link) {
  // A copy, since trying an edit replaces the passages.
  const PlanPassage passage = passages_[link.path().toInt()];
  if (link.scheme() == "show") Q_EMIT timeline_chosen(passage.scenario);
  if (link.scheme() == "copy") Q_EMIT copy_chosen(passage.command);
  if (link.scheme() == "try") Q_EMIT edits_chosen(passage.edits);
}

}  // namespace spillcast::gui
