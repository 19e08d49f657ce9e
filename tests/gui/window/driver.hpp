#pragma once

#include <gmock/gmock.h>

#include <QImage>
#include <functional>
#include <memory>

#include "gui/layout/view_state.hpp"
#include "gui/window/main_window.hpp"
#include "tests/gui/samples/sample_traces.hpp"
#include "tests/support/paths.hpp"

namespace spillcast::gui {

/// A real window on Qt's offscreen platform, and what a user does to it. Each step waits for the work that it
/// starts.
class Window : public testing::Test {
 protected:
  Window();

  /// Closes the window and starts another, with the same preferences file.
  void restart();
  QString save_trace(const std::string& name, const Trace& trace);
  void open(const QStringList& paths);
  /// `streamed_trace`, as predicted.
  void open_one_trace();
  /// That, and a run in which the copies take twice as long.
  void open_slow_run();
  /// Two layers of a 13B model, on a card with room for them.
  QString open_scenario();

  /// With the mouse, on the button that has this text.
  void click_button(const QString& text, bool wait = true);
  void press(const QKeySequence& keys);
  void type(QWidget* widget, const QString& text);
  /// Types into the form, and presses Enter.
  void set_box(const QString& key, const QString& text);
  void click(QWidget* widget, QPoint point);
  void drag(QWidget* widget, QPoint from, QPoint to, Qt::KeyboardModifiers keys = {});
  void turn_wheel(QPoint point, int notches, Qt::KeyboardModifiers keys = {});

  // The answers to the next dialogs, in order. They are given before the step that opens them.
  void will_choose_file(const QString& path);
  void will_press_in_question(const QString& button);

  template <class Widget>
  Widget* find(const QString& name = {}) const {
    return window->findChild<Widget*>(name);
  }
  QWidget* plot() const;
  const ViewState& view() const;
  /// On the lane of `span`, at a time on the axis.
  QPoint point_at(SpanRef span, Nanoseconds time) const;
  QRgb pixel_at(QPoint point) const;
  std::string headline() const;
  std::string details() const;
  std::string label(const QString& name) const;
  std::string notice() const;

  TemporaryFolder folder;
  std::unique_ptr<MainWindow> window;
  QList<std::function<void(QWidget*)>> dialog_answers;

 private:
  void answer_dialog();

  std::unique_ptr<QObject> dialog_watcher_;
};

}  // namespace spillcast::gui
