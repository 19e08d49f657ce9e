#include "gui/panels/look.hpp"

#include <QAction>
#include <QApplication>
#include <QLabel>
#include <QScrollArea>
#include <QSplitter>
#include <QStyle>
#include <QToolButton>
#include <QToolTip>
#include <QVBoxLayout>

namespace spillcast::gui {
namespace {

const Theme* applied_theme = nullptr;

constexpr const char* style_sheet = R"(
QLabel[style="title"] { font-weight: bold; }
QLabel[style="banner"] { font-size: 28px; font-weight: bold; }
QLabel[style="heading"] { color: @faint; font-weight: bold; padding-top: 5px; }
QLabel[style="faint"] { color: @faint; }
QLabel[style="good"] { color: @good; font-weight: bold; }
QLabel[style="bad"] { color: @warning; font-weight: bold; }
QFrame[style="notice"] { background: @tinted; border-bottom: 1px solid @warning; }
QFrame[style="footer"] { border-top: 1px solid @line; }
QFrame[style="progress"] { background: @heading; border-bottom: 1px solid @line; }
QPushButton, QToolButton[style="tool"], QLineEdit#search {
  background: @page; border: 1px solid @line; border-radius: 4px; padding: 3px 4px; }
QPushButton { padding: 4px 14px; }
QLineEdit#search { padding: 4px; }
QPushButton:hover, QPushButton:focus, QLineEdit#search:focus, QToolButton[style="tool"]:hover { border-color: @accent; }
QPushButton:pressed, QToolButton[style="tool"]:pressed { background: @heading; }
QToolButton[style="tool"]:checked, QToolButton[style="main"], QPushButton[style="main"] {
  background: @accent; color: @page; border: 1px solid @accent; border-radius: 4px; padding: 3px 4px; }
QPushButton[style="main"] { padding: 4px 14px; }
QToolButton[style="main"]:disabled { background: @heading; color: @faint; border-color: @line; }
QPushButton[style="card"] { border-radius: 8px; padding: 0; }
QPushButton[style="link"] { background: none; border: none; color: @accent; text-align: left; padding: 3px 0; }
QPushButton[style="link"]:hover, QPushButton[style="link"]:focus { text-decoration: underline; }
QCheckBox::indicator:unchecked { background: @page; border: 1px solid @handle; border-radius: 2px; }
QMenuBar { background: @panel; border-bottom: 1px solid @line; }
QSplitter::handle { background: @line; }
QTabWidget::pane { border: none; border-top: 1px solid @line; }
QTabBar::tab { color: @faint; padding: 7px 12px; border-bottom: 2px solid transparent; }
QTabBar::tab:selected { color: @text; border-bottom-color: @accent; }
QTextBrowser, QListWidget { background: @panel; border: none; }
QScrollBar:vertical { background: @panel; width: 10px; }
QScrollBar::handle:vertical { background: @handle; border-radius: 3px; margin: 2px; min-height: 28px; }
QScrollBar::add-line, QScrollBar::sub-line { height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QProgressBar { background: @line; border: none; border-radius: 3px; max-height: 6px; }
QProgressBar::chunk { background: @accent; border-radius: 3px; }
QToolTip { background: @page; color: @text; border: 1px solid @handle; padding: 4px; }
)";

QPalette palette_of(const Theme& theme) {
  QPalette palette{QColor(theme.panel), QColor(theme.panel)};
  for (const auto role :
       {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
    palette.setColor(role, theme.text);
    palette.setColor(QPalette::Disabled, role, mix(theme.faint_text, theme.panel, 0.35F));
  }
  palette.setColor(QPalette::Button, theme.dark ? mix(theme.heading, theme.text, 0.08F) : theme.panel);
  palette.setColor(QPalette::Base, theme.page);
  palette.setColor(QPalette::AlternateBase, theme.panel);
  palette.setColor(QPalette::ToolTipBase, theme.page);
  palette.setColor(QPalette::PlaceholderText, theme.faint_text);
  palette.setColor(QPalette::Highlight, theme.accent);
  palette.setColor(QPalette::HighlightedText, theme.page);
  palette.setColor(QPalette::Link, theme.accent);
  return palette;
}

}  // namespace

void apply_look(Look look) {
  // Read before the first call replaces the desktop's palette.
  static const bool system_is_dark = QApplication::palette().color(QPalette::Window).lightness() < 128;
  const Theme& theme =
      look == Look::dark || (look == Look::system && system_is_dark) ? dark_theme() : light_theme();
  if (applied_theme == &theme) return;
  if (applied_theme == nullptr) QApplication::setStyle("Fusion");
  applied_theme = &theme;
  QString sheet = style_sheet;
  const std::initializer_list<std::pair<const char*, QRgb>> colours{
      {"@page", theme.page},
      {"@panel", theme.panel},
      {"@heading", theme.heading},
      {"@line", theme.line},
      {"@text", theme.text},
      {"@faint", theme.faint_text},
      {"@accent", theme.accent},
      {"@warning", theme.warning},
      {"@good", theme.good},
      {"@tinted", mix(theme.warning, theme.page, 0.88F)},
      {"@handle", mix(theme.line, theme.faint_text, 0.4F)}};
  for (const auto& [name, colour] : colours) sheet.replace(name, QColor(colour).name());
  QApplication::setPalette(palette_of(theme));
  QToolTip::setPalette(palette_of(theme));
  qApp->setStyleSheet(sheet);
}

const Theme& current_theme() {
  return applied_theme == nullptr ? light_theme() : *applied_theme;
}

QString qt_text(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) lines.push_back(printable(line));
  return QString::fromStdString(join(lines, "\n"));
}

QString html_text(std::string_view text) {
  return qt_text(text).toHtmlEscaped().replace('\n', "<br>");
}

QLabel* plain_label(const QString& text, const char* style) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  label->setWordWrap(true);
  label->setIndent(0);
  // One long word, such as a path, must not widen its panel.
  label->setMinimumWidth(1);
  label->setProperty("style", style);
  return label;
}

void set_style(QWidget* widget, const char* style) {
  if (widget->property("style") == style) return;
  widget->setProperty("style", style);
  widget->style()->unpolish(widget);
  widget->style()->polish(widget);
}

QScrollArea* scrolled(QWidget* content) {
  auto* area = new QScrollArea;
  area->setWidget(content);
  area->setWidgetResizable(true);
  area->setFrameShape(QFrame::NoFrame);
  area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  return area;
}

QWidget* column_of(std::initializer_list<QWidget*> parts) {
  auto* whole = new QWidget;
  auto* column = new QVBoxLayout(whole);
  column->setContentsMargins({});
  column->setSpacing(0);
  for (QWidget* part : parts) column->addWidget(part);
  return whole;
}

QSplitter* thin_splitter(Qt::Orientation orientation, QWidget* first, QWidget* second) {
  auto* splitter = new QSplitter(orientation);
  splitter->setHandleWidth(1);
  splitter->setChildrenCollapsible(false);
  splitter->addWidget(first);
  splitter->addWidget(second);
  return splitter;
}

QWidget* action_button(QAction* action, const char* style) {
  auto* button = new QToolButton;
  button->setProperty("style", style);
  button->setDefaultAction(action);
  QObject::connect(action, &QAction::visibleChanged, button,
                   [=] { button->setVisible(action->isVisible()); });
  return button;
}

}  // namespace spillcast::gui
