#include "gui/panels/study_page.hpp"

#include <QBoxLayout>
#include <QComboBox>
#include <QCompleter>
#include <QLineEdit>
#include <QPushButton>

#include "gui/layout/inputs.hpp"
#include "gui/panels/look.hpp"
#include "gui/panels/notice_bar.hpp"
#include "gui/panels/plot_view.hpp"

namespace spillcast::gui {

StudyPage::StudyPage()
    : job_(new Job(this)), notice_(new NoticeBar), progress_(new ProgressBanner), plot_(new PlotView) {
  connect(job_, &Job::progressed, progress_, &ProgressBanner::show_progress);
  connect(job_, &Job::ended, progress_, &QWidget::hide);
  connect(plot_, &PlotView::failed, notice_, &NoticeBar::show_message);
  // What is on show answers an older question.
  connect(job_, &Job::failed, this, [this](const std::string& message) {
    clear_answer();
    show_notice(message);
  });
  connect(progress_, &ProgressBanner::cancelled, this, [this] {
    job_->cancel();
    clear_answer();
  });
}

void StudyPage::lay_out(QLayout* form, QBoxLayout* last_row, const QString& verb, QWidget* answer) {
  auto* button = new QPushButton(verb);
  button->setProperty("style", "main");
  connect(button, &QPushButton::clicked, this, &StudyPage::start);
  last_row->addWidget(button);
  auto* top = new QWidget;
  top->setLayout(form);
  top->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  form->setContentsMargins(10, 6, 10, 6);
  form->setSpacing(5);
  auto* whole = new QVBoxLayout(this);
  whole->setContentsMargins({});
  whole->addWidget(column_of({top, notice_, answer, progress_}));
}

QComboBox* StudyPage::text_box(const QString& name, const QString& placeholder,
                               const std::function<void()>& settled) {
  auto* box = new QComboBox;
  box->setObjectName(name);
  box->setAccessibleName(name);
  box->setEditable(true);
  box->setInsertPolicy(QComboBox::NoInsert);
  box->setMaxVisibleItems(20);
  box->completer()->setCompletionMode(QCompleter::PopupCompletion);
  box->completer()->setFilterMode(Qt::MatchContains);
  box->lineEdit()->setPlaceholderText(placeholder);
  connect(box, &QComboBox::activated, this, settled);
  connect(box->lineEdit(), &QLineEdit::editingFinished, this, settled);
  return box;
}

void StudyPage::set_scenario(const std::vector<Setting>& settings) {
  if (describe_changes(settings_, settings).empty()) return;
  settings_ = settings;
  asked_.clear();
  job_->cancel();
  if (!isVisible() || settings.empty()) clear_answer();
  scenario_changed();
  refresh();
}

void StudyPage::showEvent(QShowEvent* /*event*/) {
  refresh();
}

void StudyPage::refresh() {
  if (!isVisible() || settings_.empty()) return;
  const std::string question = command_line();
  if (question.empty()) clear_answer();
  if (!question.empty() && question != asked_) start();
}

void StudyPage::start() {
  show_notice({});
  asked_ = command_line();
  if (asked_.empty()) return;
  job_->start([task = work()](const Job::Report& report) {
    return task([&](double done, std::string_view stage) { return report(std::string(stage), done); });
  });
  progress_->show_progress("Starting", 0);
}

std::string StudyPage::command_line() {
  try {
    return command();
  } catch (const Error& error) {
    show_notice(error.what());
    return {};
  }
}

void StudyPage::show_notice(const std::string& message) {
  notice_->show_message(message);
}

QString StudyPage::notice() const {
  return notice_->message();
}

}  // namespace spillcast::gui
