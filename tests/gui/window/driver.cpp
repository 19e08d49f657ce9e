#include "tests/gui/window/driver.hpp"

#include <QtTest/qtestkeyboard.h>
#include <QtTest/qtestmouse.h>
#include <QtWidgets/qtestsupport_widgets.h>

#include <QAbstractButton>
#include <QComboBox>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QTimer>

#include "gui/panels/details_pane.hpp"
#include "gui/panels/explorer.hpp"
#include "gui/panels/headline_bar.hpp"
#include "gui/panels/timeline_view.hpp"
#include "gui/window/launch.hpp"
#include "traces/trace_file.hpp"

namespace spillcast::gui {
namespace {

QAbstractButton* button_in(const QWidget& parent, const QString& text) {
  for (QAbstractButton* button : parent.findChildren<QAbstractButton*>()) {
    if (button->isVisible() && (button->text().remove('&') == text || button->objectName() == text))
      return button;
  }
  throw std::runtime_error("no button says " + text.toStdString());
}

}  // namespace

Window::Window() {
  static int argc = 0;
  qputenv("QT_QPA_PLATFORM", "offscreen");
  qputenv("QT_QPA_PLATFORMTHEME", "");
  qputenv("QT_LOGGING_RULES", "default.warning=false");
  // Qt's file dialog keeps a history of its own.
  qputenv("XDG_CONFIG_HOME", folder.path().c_str());
  if (qApp == nullptr) new QApplication(argc, nullptr);
  auto timer = std::make_unique<QTimer>();
  timer->callOnTimeout([this] { answer_dialog(); });
  timer->start(5);
  dialog_watcher_ = std::move(timer);
  restart();
}

void Window::restart() {
  if (window) window->close();
  window = std::make_unique<MainWindow>(QString::fromStdString(folder.path("desktop.ini")));
  start_window(*window, {.size = QSize(1280, 720)});
  EXPECT_TRUE(QTest::qWaitForWindowActive(window.get()));
  settle(*window);
}

void Window::answer_dialog() {
  auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
  if (dialog == nullptr) return;
  if (!dialog_answers.empty()) return dialog_answers.takeFirst()(dialog);
  ADD_FAILURE() << "an unexpected dialog: " << dialog->windowTitle().toStdString();
  dialog->reject();
}

void Window::will_choose_file(const QString& path) {
  dialog_answers.append([path](QWidget* dialog) {
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(path);
    qobject_cast<QDialog*>(dialog)->accept();
  });
}

void Window::will_press_in_question(const QString& button) {
  dialog_answers.append(
      [button](QWidget* dialog) { QTest::mouseClick(button_in(*dialog, button), Qt::LeftButton); });
}

QString Window::save_trace(const std::string& name, const Trace& trace) {
  write_trace(trace, folder.path(name));
  return QString::fromStdString(folder.path(name));
}

void Window::open(const QStringList& paths) {
  window->open(paths);
  settle(*window);
}

void Window::open_one_trace() {
  open({save_trace("predicted.json", streamed_trace(TraceOrigin::predicted))});
}

void Window::open_slow_run() {
  open({save_trace("predicted.json", streamed_trace(TraceOrigin::predicted)),
        save_trace("measured.json", streamed_trace(TraceOrigin::measured, 20 * ms))});
}

QString Window::open_scenario() {
  QString path = QString::fromStdString(folder.write("small.toml", R"(
    machine = { gpu = "rtx-4090", pcie = "4.0 x16", ram = "64 GiB", os = "linux" }
    model = { name = "llama-2-13b", layers = 2 }
    job = { prompt = 8, output = 3 }
  )"));
  open({path});
  return path;
}

void Window::click_button(const QString& text, bool wait) {
  QTest::mouseClick(button_in(*window, text), Qt::LeftButton);
  if (wait) settle(*window);
}

void Window::press(const QKeySequence& keys) {
  window->activateWindow();
  EXPECT_TRUE(QTest::qWaitForWindowActive(window.get()));
  QTest::keyClick(window->focusWidget(), keys[0].key(), keys[0].keyboardModifiers());
  settle(*window);
}

void Window::type(QWidget* widget, const QString& text) {
  widget->setFocus();
  QTest::keyClicks(widget, text);
  settle(*window);
}

void Window::set_box(const QString& key, const QString& text) {
  auto* box = find<QComboBox>(key);
  box->clearEditText();
  type(box, text);
  if (QWidget* suggestions = QApplication::activePopupWidget()) suggestions->hide();
  press(Qt::Key_Return);
}

void Window::click(QWidget* widget, QPoint point) {
  QTest::mouseClick(widget, Qt::LeftButton, {}, point);
  settle(*window);
}

void Window::drag(QWidget* widget, QPoint from, QPoint to, Qt::KeyboardModifiers keys) {
  QTest::mousePress(widget, Qt::LeftButton, keys, from);
  QTest::mouseMove(widget, to);
  QTest::mouseRelease(widget, Qt::LeftButton, keys, to);
  settle(*window);
}

void Window::turn_wheel(QPoint point, int notches, Qt::KeyboardModifiers keys) {
  QWheelEvent event(point, plot()->mapToGlobal(point), {}, {0, 120 * notches}, {}, keys, Qt::NoScrollPhase,
                    false);
  QApplication::sendEvent(plot(), &event);
}

QWidget* Window::plot() const {
  return window->explorer().timeline()->viewport();
}

const ViewState& Window::view() const {
  const ViewState* state = window->explorer().timeline()->state();
  if (state == nullptr) throw std::runtime_error("there is no timeline. " + notice());
  return *state;
}

QPoint Window::point_at(SpanRef span, Nanoseconds time) const {
  const Track& track = *view().track_of(span);
  return {view().regions().gutter + qRound(view().viewport().x_of(time)),
          view().y_of(track) + track.row_height / 4};
}

QRgb Window::pixel_at(QPoint point) const {
  return plot()->grab().toImage().pixel(point);
}

std::string Window::headline() const {
  return find<HeadlineBar>()->accessibleDescription().toStdString();
}

std::string Window::details() const {
  return find<DetailsPane>()->toPlainText().toStdString();
}

std::string Window::label(const QString& name) const {
  const QLabel* found = find<QLabel>(name);
  return found->isVisible() ? found->text().toStdString() : "";
}

std::string Window::notice() const {
  return window->notice().toStdString();
}

}  // namespace spillcast::gui
