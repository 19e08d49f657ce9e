#include "gui/window/main_window.hpp"

#include <QAction>
#include <QApplication>
#include <QDropEvent>
#include <QFileInfo>
#include <QGridLayout>
#include <QMenu>
#include <QMimeData>
#include <QPainter>
#include <QScrollArea>
#include <QSplitter>
#include <QStackedWidget>
#include <QSvgRenderer>
#include <QTabWidget>

#include "api/list_gpus.hpp"
#include "api/model.hpp"
#include "gui/paint/picture.hpp"
#include "gui/panels/explorer.hpp"
#include "gui/panels/notice_bar.hpp"
#include "gui/panels/plan_page.hpp"
#include "gui/panels/sweep_page.hpp"
#include "gui/panels/timeline_view.hpp"
#include "gui/panels/welcome_page.hpp"
#include "gui/panels/what_if_form.hpp"

namespace spillcast {

std::span<const EmbeddedFile> example_files();
std::span<const EmbeddedFile> icon_files();

}  // namespace spillcast

namespace spillcast::gui {
namespace {

constexpr int what_if_width = 244;

std::vector<Example> read_examples() {
  std::vector<Example> examples;
  for (const EmbeddedFile& file : example_files()) examples.push_back(read_example(file));
  return examples;
}

QIcon program_icon() {
  const std::string_view svg = icon_files().front().text;
  QPixmap pixmap(256, 256);
  pixmap.fill(Qt::transparent);
  QPainter painter(&pixmap);
  QSvgRenderer(QByteArray(svg.data(), std::ssize(svg))).render(&painter);
  painter.end();
  return pixmap;
}

template <class Entry>
std::vector<std::string> names_in(const std::vector<Entry>& entries) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const Entry& entry : entries) names.push_back(entry.name);
  return names;
}

QStringList local_files(const QMimeData& data) {
  QStringList paths;
  for (const QUrl& url : data.urls()) {
    if (url.isLocalFile()) paths.append(url.toLocalFile());
  }
  return paths;
}

}  // namespace

MainWindow::MainWindow(QString preferences_path)
    : preferences_path_(std::move(preferences_path)),
      preferences_(load_preferences(preferences_path_)),
      examples_(read_examples()),
      session_(new Session(this)),
      exporting_(new Job(this)),
      notice_(new NoticeBar),
      progress_(new ProgressBanner),
      form_(new WhatIfForm),
      explorer_(new Explorer),
      plan_(new PlanPage),
      sweep_(new SweepPage),
      views_(new QTabWidget),
      pages_(new QStackedWidget) {
  apply_look(preferences_.look);
  QApplication::setWindowIcon(program_icon());
  welcome_ = new WelcomePage(examples_);
  setAcceptDrops(true);
  add_file_menu();
  add_scenario_menu();
  add_navigate_menu();
  add_view_menu();
  add_help_menu();
  lay_out();
  connect_parts();
  offer_catalogue();
  show_recent();
  show_session();
}

void MainWindow::lay_out() {
  auto* buttons = new QFrame;
  buttons->setProperty("style", "footer");
  auto* grid = new QGridLayout(buttons);
  grid->setContentsMargins(10, 6, 10, 8);
  int place = 0;
  for (const QString name : {"Pin this result", "Run here", "Save scenario", "Copy command line"}) {
    QWidget* button = action_button(action(name), name == "Run here" ? "main" : "tool");
    button->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    grid->addWidget(button, place / 2, place % 2);
    grid->setColumnStretch(place++ % 2, 1);
  }
  what_if_ = column_of({scrolled(form_), buttons});
  QSplitter* workspace = thin_splitter(Qt::Horizontal, what_if_, lay_out_views());
  workspace->setStretchFactor(1, 1);
  workspace->setSizes({what_if_width, 1});
  pages_->addWidget(scrolled(welcome_));
  pages_->addWidget(workspace);
  setCentralWidget(column_of({notice_, progress_, pages_}));

  if (!restoreGeometry(preferences_.geometry)) resize(1440, 860);
  const QList<QSplitter*> all = splitters();
  for (qsizetype index = 0; index < all.size(); ++index) {
    default_splitters_.append(all[index]->saveState());
    all[index]->restoreState(preferences_.splitters.value(index));
  }
}

QList<QSplitter*> MainWindow::splitters() const {
  return findChildren<QSplitter*>();
}

void MainWindow::connect_parts() {
  connect(session_, &Session::changed, this, &MainWindow::show_session);
  connect(session_, &Session::answered, this, &MainWindow::show_answer);
  connect(session_, &Session::opened, this, &MainWindow::remember_files);
  connect(session_, &Session::progressed, progress_, &ProgressBanner::show_progress);
  connect(session_, &Session::failed, notice_, &NoticeBar::show_message);
  connect(exporting_, &Job::failed, notice_, &NoticeBar::show_message);
  connect(progress_, &ProgressBanner::cancelled, session_, &Session::cancel);
  connect(form_, &WhatIfForm::edited, session_, &Session::edit);
  connect(explorer_, &Explorer::settings_chosen, session_, &Session::edit_all);
  connect(welcome_, &WelcomePage::open_chosen, this, &MainWindow::ask_to_open);
  connect(welcome_, &WelcomePage::example_chosen, this,
          [this](int index) { open({}, {.settings = examples_[index].settings}); });
  connect(welcome_, &WelcomePage::recent_chosen, this, [this](const QStringList& paths) { open(paths); });
}

void MainWindow::offer_catalogue() {
  auto* listing = new Job(this);
  connect(listing, &Job::failed, notice_, &NoticeBar::show_message);
  listing->start([this](const Job::Report& /*report*/) {
    return [this, gpus = names_in(list_gpus()), models = names_in(list_models())] {
      form_->offer("machine.gpu", gpus);
      form_->offer("model.name", models);
    };
  });
}

void MainWindow::open(const QStringList& paths, const Question& overrides) {
  if (!may_discard_edits()) return;
  std::vector<std::string> names;
  for (const QString& path : paths) names.push_back(path.toStdString());
  session_->open(names, overrides);
}

void MainWindow::export_picture_to(const QString& path) {
  if (study() != nullptr) return export_study_to(path.toStdString());
  if (explorer_->timeline()->state() == nullptr) return;
  exporting_->start([view = *explorer_->timeline()->state(), headline = explorer_->headline(),
                     theme = current_theme(), name = path.toStdString()](const Job::Report& /*report*/) {
    export_picture(view, headline, theme, name);
    return [] {};
  });
}

QString MainWindow::notice() const {
  return notice_->message().isEmpty() && study() != nullptr ? study()->notice() : notice_->message();
}

QAction* MainWindow::action(const QString& name) const {
  return findChild<QAction*>(name);
}

void MainWindow::show_session() {
  const std::optional<Session::Scenario>& scenario = session_->scenario();
  if (scenario) form_->show_settings(scenario->settings);
  form_->setEnabled(!session_->working());
  what_if_->setVisible(scenario && preferences_.shows_what_if);
  explorer_->side_panel()->setVisible(preferences_.shows_side_panel);
  if (!session_->working()) progress_->hide();
  QString name = session_->answer() ? qt_text(session_->answer()->headline.title) : "";
  if (scenario) name = scenario->path.empty() ? "Untitled" : QFileInfo(qt_text(scenario->path)).fileName();
  setWindowTitle(name.isEmpty() ? "spillcast[*]" : name.replace("[*]", "[*][*]") + "[*] – spillcast");
  setWindowModified(scenario && scenario->modified);
  show_studies();
  update_actions();
}

void MainWindow::show_answer(bool is_fresh) {
  const std::optional<Answer>& answer = session_->answer();
  notice_->show_message({});
  pages_->setCurrentIndex(answer ? 1 : 0);
  explorer_->show_answer(answer.value_or(Answer{}), !is_fresh);
  if (answer && answer->prediction) form_->show_prediction(*answer->prediction);
  if (answer && is_fresh && study() == nullptr) explorer_->timeline()->setFocus();
}

void MainWindow::remember_files(const std::vector<std::string>& paths) {
  if (paths.empty()) return;
  QStringList absolute;
  for (const std::string& path : paths)
    absolute.append(QFileInfo(QString::fromStdString(path)).absoluteFilePath());
  preferences_.add_recent(absolute);
  save_preferences(preferences_, preferences_path_);
  show_recent();
}

void MainWindow::show_recent() {
  welcome_->show_recent(preferences_.recent);
  recent_menu_->clear();
  recent_menu_->setEnabled(!preferences_.recent.empty());
  for (const QStringList& paths : preferences_.recent) {
    recent_menu_->addAction(recent_title(paths), this, [this, paths] { open(paths); });
  }
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (!may_discard_edits()) return event->ignore();
  session_->cancel();
  preferences_.geometry = saveGeometry();
  preferences_.splitters.clear();
  for (const QSplitter* splitter : splitters()) preferences_.splitters.append(splitter->saveState());
  save_preferences(preferences_, preferences_path_);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (!local_files(*event->mimeData()).empty()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  event->acceptProposedAction();
  // A question asked during the drop would hold up the program that the files came from.
  QMetaObject::invokeMethod(
      this, [this, paths = local_files(*event->mimeData())] { open(paths); }, Qt::QueuedConnection);
}

}  // namespace spillcast::gui
