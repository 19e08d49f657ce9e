#include "gui/panels/details_pane.hpp"

#include <QEvent>

#include "gui/panels/look.hpp"

namespace spillcast::gui {
namespace {

// A kernel's name can run to pages of template arguments.
constexpr std::size_t longest_title = 600;
constexpr std::size_t longest_tooltip_title = 120;
constexpr std::size_t longest_link = 80;

QString shortened(const std::string& text, std::size_t limit) {
  return text.size() <= limit ? html_text(text) : html_text(std::string_view(text).substr(0, limit)) + "…";
}

QString faint(const QString& html) {
  return "<span style='color:" + QColor(current_theme().faint_text).name() + "'>" + html + "</span>";
}

QString row_of(const Details::Line& line, const QString& label_width) {
  const QString label = shortened(line.label, line.link ? longest_link : longest_title);
  QString cell = line.value.empty() ? label : faint(label);
  if (line.link) {
    const QString target = QString::number(line.link.side) + "/" + QString::number(line.link.span);
    cell = "<a href='" + target + "' style='color:" + QColor(current_theme().accent).name() + "'>" + label +
           "</a>";
  }
  if (line.value.empty()) return "<tr><td colspan=2>" + cell + "</td></tr>";
  return "<tr><td " + label_width + " style='padding-right:8px'>" + cell + "</td><td>" +
         html_text(line.value) + "</td></tr>";
}

QString html_of(const Details& details, std::size_t title_limit, const QString& table_width,
                const QString& label_width) {
  QString html = "<div><b>" + shortened(details.title, title_limit) + "</b></div><div>" +
                 faint(shortened(details.subtitle, longest_title)) + "</div>";
  for (const Details::Section& section : details.sections) {
    if (!section.heading.empty())
      html += "<div style='margin-top:10px'><b>" + html_text(section.heading) + "</b></div>";
    html += "<table " + table_width + " cellspacing=0 cellpadding=1 style='margin-top:3px'>";
    for (const Details::Line& line : section.lines) html += row_of(line, label_width);
    html += "</table>";
  }
  return html;
}

}  // namespace

DetailsPane::DetailsPane() {
  setAccessibleName("Details");
  setOpenLinks(false);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  document()->setDocumentMargin(10);
  connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
    const QStringList parts = link.path().split('/');
    Q_EMIT span_chosen({parts.front().toInt(), parts.back().toInt()});
  });
}

void DetailsPane::show_details(Details details) {
  details_ = std::move(details);
  setHtml(html_of(details_, longest_title, "width='100%'", "width='41%'"));
}

void DetailsPane::changeEvent(QEvent* event) {
  QTextBrowser::changeEvent(event);
  if (event->type() == QEvent::StyleChange) show_details(details_);
}

QString tooltip_html(const Details& details) {
  return "<div style='white-space:pre'>" + html_of(details, longest_tooltip_title, "", "") + "</div>";
}

}  // namespace spillcast::gui
