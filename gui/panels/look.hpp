#pragma once

#include <QString>
#include <string_view>

#include "gui/paint/theme.hpp"

class QAction;
class QLabel;
class QScrollArea;
class QSplitter;
class QWidget;

namespace spillcast::gui {

enum class Look : std::uint8_t { system, light, dark };

constexpr auto names_of(Look /*tag*/) {
  return name_list("system", "light", "dark");
}

/// Restyles the whole program.
void apply_look(Look look);
const Theme& current_theme();

/// A user's text for a widget, with control characters spelled out and line ends kept.
QString qt_text(std::string_view text);
/// The same, for rich text.
QString html_text(std::string_view text);

/// Shows its text as typed, and wraps it. `style` is empty, "title", "heading", "faint", "good" or "bad".
QLabel* plain_label(const QString& text, const char* style = "");
void set_style(QWidget* widget, const char* style);
/// Scrolls `content` up and down, with no frame.
QScrollArea* scrolled(QWidget* content);
/// One above the other, with no gaps.
QWidget* column_of(std::initializer_list<QWidget*> parts);
QSplitter* thin_splitter(Qt::Orientation orientation, QWidget* first, QWidget* second);
/// Follows the action's state, and hides while the action does. `style` is "tool" or "main".
QWidget* action_button(QAction* action, const char* style = "tool");

}  // namespace spillcast::gui
