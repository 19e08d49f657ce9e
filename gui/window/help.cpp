#include "gui/window/help.hpp"

#include <QApplication>
#include <QDialog>
#include <QDialogButtonBox>
#include <QMainWindow>
#include <QMenuBar>
#include <QMessageBox>
#include <QTextBrowser>
#include <QVBoxLayout>

namespace spillcast::gui {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 10> gestures{{
    {"Wheel", "Zoom at the cursor"},
    {"Shift+wheel", "Scroll the lanes"},
    {"Drag", "Move the view"},
    {"Shift+drag", "Total a range"},
    {"Drag on the ruler", "Total a range"},
    {"Drag on the minimap", "Move or draw the view"},
    {"Click", "Select a span"},
    {"Double-click", "Zoom to a span"},
    {"Click a heading", "Fold its lanes away"},
    {"Enter, in the search", "Go to the next match"},
}};

QString heading_row(const QString& text) {
  return "<tr><td colspan=2 style='padding-top:9px'><b>" + text + "</b></td></tr>";
}

QString row(const QString& keys, const QString& meaning) {
  return "<tr><td style='padding-right:14px'>" + keys.toHtmlEscaped() + "</td><td>" + meaning + "</td></tr>";
}

QString rows_of(const QMenu& menu) {
  QString rows;
  for (const QAction* action : menu.actions()) {
    QStringList keys;
    for (const QKeySequence& key : action->shortcuts()) keys.append(key.toString(QKeySequence::NativeText));
    if (!keys.empty()) rows += row(keys.join(", "), action->objectName());
  }
  return heading_row(menu.title().remove('&')) + rows;
}

}  // namespace

void show_shortcuts(QMainWindow* window) {
  std::array<QString, 2> columns{heading_row("Mouse")};
  for (const auto& [gesture, meaning] : gestures) columns[0] += row(gesture, meaning);
  for (const QAction* menu : window->menuBar()->actions()) {
    columns[columns[0].count("<tr>") <= columns[1].count("<tr>") ? 0 : 1] += rows_of(*menu->menu());
  }
  auto* dialog = new QDialog(window);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Shortcuts");
  auto* text = new QTextBrowser;
  text->setHtml("<table width='100%' cellpadding=6><tr><td><table cellspacing=1>" + columns[0] +
                "</table></td><td><table cellspacing=1>" + columns[1] + "</table></td></tr></table>");
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
  QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
  auto* column = new QVBoxLayout(dialog);
  column->addWidget(text);
  column->addWidget(buttons);
  dialog->resize(720, 520);
  dialog->show();
}

void show_about(QMainWindow* window) {
  QMessageBox::about(window, "About spillcast",
                     "spillcast " + QApplication::applicationVersion() +
                         "\n\nPredicts how a model that outgrows its GPU will run, runs it, and shows the "
                         "difference.\n\nBuilt with Qt " +
                         qVersion() + ".");
}

}  // namespace spillcast::gui
