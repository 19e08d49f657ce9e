#include <QFileDialog>
#include <QMessageBox>

#include "gui/panels/what_if_form.hpp"
#include "gui/window/main_window.hpp"

namespace spillcast::gui {
namespace {

constexpr const char* trace_filter = "Traces (*.json *.sqlite *.gz);;All files (*)";
constexpr const char* open_filter = "Scenarios and traces (*.toml *.json *.sqlite *.gz);;All files (*)";

/// Empty if the user cancels. A name typed with no suffix gets that of `suggestion`.
QString ask_where_to_save(QWidget* parent, const QString& title, const QString& suggestion,
                          const QString& filter) {
  QFileDialog dialog(parent, title, suggestion, filter);
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setDefaultSuffix(QFileInfo(suggestion).suffix());
  return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().value(0) : QString();
}

}  // namespace

QString MainWindow::last_folder() const {
  return preferences_.recent.empty() ? QDir::currentPath()
                                     : QFileInfo(preferences_.recent.front().value(0)).path();
}

void MainWindow::ask_to_open() {
  const QStringList paths = QFileDialog::getOpenFileNames(this, "Open a scenario, or one or two traces",
                                                          last_folder(), open_filter);
  if (!paths.empty()) open(paths);
}

void MainWindow::ask_to_open_ranks() {
  const QString path =
      QFileDialog::getExistingDirectory(this, "Open a folder with a trace for each rank", last_folder());
  if (!path.isEmpty()) open({path});
}

void MainWindow::ask_to_compare() {
  const QString path =
      QFileDialog::getOpenFileName(this, "Compare with a trace", last_folder(), trace_filter);
  if (!path.isEmpty()) session_->compare_with(path.toStdString());
}

void MainWindow::ask_to_run() {
  if (value_of(session_->scenario()->settings, "machine.device").empty()) {
    const auto choice = QMessageBox::question(
        this, "Run here",
        "This scenario names no device, so it would run on this machine's GPU, or its CPU if it has none. "
        "A model from the catalogue first gets random weights, written to a scratch file as large as the "
        "model.\n\nRun it anyway?",
        QMessageBox::Yes | QMessageBox::Cancel, QMessageBox::Cancel);
    if (choice != QMessageBox::Yes) return;
  }
  session_->run();
}

void MainWindow::ask_to_export(const QString& suffix) {
  const QString name = study() == nullptr ? "timeline" : suffix == "csv" ? "sweep" : "plot";
  const QString path =
      ask_where_to_save(this, "Export the " + name, last_folder() + "/" + name + "." + suffix,
                        suffix.toUpper() + " files (*." + suffix + ")");
  if (!path.isEmpty()) export_picture_to(path);
}

bool MainWindow::save_scenario(bool ask_where) {
  QString path = QString::fromStdString(session_->scenario()->path);
  if (ask_where || path.isEmpty()) {
    path =
        ask_where_to_save(this, "Save the scenario", path.isEmpty() ? last_folder() + "/scenario.toml" : path,
                          "Scenarios (*.toml *.json)");
  }
  // Work may have finished while the dialog was open.
  return !path.isEmpty() && session_->scenario() && session_->save(path.toStdString());
}

bool MainWindow::may_discard_edits() {
  form_->commit_typing();
  if (!session_->scenario() || !session_->scenario()->modified) return true;
  const auto choice =
      QMessageBox::warning(this, "Unsaved edits", "The scenario has edits that are not saved.",
                           QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Save);
  if (choice == QMessageBox::Save) return !session_->scenario() || save_scenario(false);
  return choice == QMessageBox::Discard;
}

}  // namespace spillcast::gui
