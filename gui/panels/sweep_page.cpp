#include "gui/panels/sweep_page.hpp"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include <utility>

#include "api/plots.hpp"
#include "api/wording.hpp"
#include "gui/panels/look.hpp"
#include "gui/panels/plot_view.hpp"
#include "gui/panels/sweep_table.hpp"

namespace spillcast::gui {

SweepPage::SweepPage()
    : best_(new QCheckBox("Best plan")),
      figure_(new QComboBox),
      view_(new QComboBox),
      table_(new SweepTableView),
      findings_(plain_label({})) {
  auto* lines = new QVBoxLayout;
  for (Row& row : rows_) {
    add_row(row, &row == rows_.data() ? "Vary" : "and");
    lines->addWidget(row.whole);
  }
  best_->setToolTip("Search for the best plan at each point, which takes longer");
  figure_->setObjectName("Figure");
  figure_->addItem("Speed");
  for (const FigureWording& figure : figure_wordings())
    figure_->addItem(qt_text(figure.label), qt_text(figure.key));
  view_->setObjectName("View");
  view_->addItems({"Plot", "Lines", "Table"});
  view_->setToolTip("Plot draws two keys as a heat map, and Lines as a line for each value of the second");
  auto* last = new QHBoxLayout;
  for (QWidget* part : std::initializer_list<QWidget*>{view_, figure_, best_}) last->addWidget(part);
  last->addStretch();
  lines->addLayout(last);
  findings_->setObjectName("findings");
  findings_->setContentsMargins(12, 4, 12, 5);
  lay_out(lines, last, "Sweep", column_of({plot(), table_, findings_}));

  connect(best_, &QCheckBox::clicked, this, [this] { refresh(); });
  for (QComboBox* box : {figure_, view_})
    connect(box, &QComboBox::currentIndexChanged, this, [this] { show_result(); });
  connect(plot(), &PlotView::chosen, this, &SweepPage::choose_point);
  connect(table_, &SweepTableView::chosen, this, &SweepPage::choose_point);
  const Suggestion first = suggestions_for({}).front();
  set_variations({qt_text(first.key + "=" + first.values)});
  show_result();
}

void SweepPage::add_row(Row& row, const char* label) {
  const QString number = QString::number(&row - rows_.data() + 1);
  row.key = text_box("Key " + number, "another key", [this, &row] { settle_key(row); });
  row.key->setFixedWidth(176);
  row.values = new QLineEdit;
  row.values->setObjectName("Values " + number);
  row.values->setAccessibleName(row.values->objectName());
  row.values->setPlaceholderText("A,B,C or FROM..TO:STEP or FROM..TO:x2");
  auto* files = new QPushButton("Files…");
  row.files = files;
  row.whole = new QWidget;
  auto* line = new QHBoxLayout(row.whole);
  line->setContentsMargins({});
  auto* name = new QLabel(label);
  name->setMinimumWidth(name->fontMetrics().horizontalAdvance("Vary "));
  for (QWidget* part : std::initializer_list<QWidget*>{name, row.key, row.values, files})
    line->addWidget(part);
  connect(row.values, &QLineEdit::editingFinished, this, [this] { refresh(); });
  connect(files, &QPushButton::clicked, this, [this, &row] { choose_files(row); });
}

void SweepPage::set_variations(const QStringList& texts) {
  for (Row& row : rows_) {
    const QString text = texts.value(&row - rows_.data());
    row.key->setEditText(row.settled_key = text.section('=', 0, 0).trimmed());
    row.values->setText(text.section('=', 1));
  }
  show_rows();
  refresh();
}

void SweepPage::scenario_changed() {
  for (const Row& row : rows_) {
    const QSignalBlocker quiet(row.key);
    row.key->clear();
    row.key->addItem("");
    for (const Suggestion& suggestion : suggestions_for(settings()))
      row.key->addItem(qt_text(suggestion.key), qt_text(suggestion.values));
    row.key->setEditText(row.settled_key);
  }
}

void SweepPage::settle_key(Row& row) {
  const QString key = row.key->currentText().trimmed();
  if (std::exchange(row.settled_key, key) == key) return;
  row.values->setText(row.key->itemData(row.key->findText(key)).toString());
  show_rows();
  refresh();
}

void SweepPage::choose_files(const Row& row) {
  const QStringList paths =
      QFileDialog::getOpenFileNames(this, "Machines to compare", {}, "Machines (*.toml *.json)");
  if (paths.empty()) return;
  QStringList values;
  for (QString path : paths) values.append(path.replace(",", "\\,"));
  row.values->setText(values.join(','));
  refresh();
}

/// One empty row follows those that are in use.
void SweepPage::show_rows() {
  bool offered = true;
  for (const Row& row : rows_) {
    row.whole->setVisible(offered || !row.settled_key.isEmpty());
    row.files->setVisible(row.settled_key == "machine");
    offered = !row.settled_key.isEmpty();
  }
}

SweepForm SweepPage::form() const {
  SweepForm typed{.best = best_->isChecked()};
  for (const Row& row : rows_) {
    if (row.settled_key.isEmpty() || row.values->text().trimmed().isEmpty()) continue;
    typed.vary.push_back((row.settled_key + "=" + row.values->text()).toStdString());
  }
  return typed;
}

std::string SweepPage::command() const {
  return command_of(settings(), form());
}

StudyPage::Work SweepPage::work() {
  return [this, question = Question{.settings = settings()},
          asked = form()](const Progress& progress) -> Job::Finish {
    if (asked.vary.empty()) return [this] { clear_answer(); };
    SweepOptions options = options_of(asked);
    options.progress = progress;
    const auto swept = std::make_shared<const Sweep>(sweep(question, options));
    return [this, swept, report = std::make_shared<const SweepReport>(report_of(*swept))] {
      result_ = swept;
      table_->show_report(report);
      QString words = qt_text(join(report->findings, " "));
      if (!swept->warnings.empty()) words += qt_text("\nWarning: " + swept->warnings.front());
      findings_->setText(words);
      findings_->setToolTip(
          swept->warnings.empty() ? "" : "<p>" + html_text(join(swept->warnings, "\n")) + "</p>");
      show_result();
    };
  };
}

void SweepPage::clear_answer() {
  result_.reset();
  table_->show_report(nullptr);
  findings_->setText("Choose a key and its values, and press Sweep.");
  findings_->setToolTip({});
  show_result();
}

void SweepPage::show_result() {
  const bool as_table = view_->currentText() == "Table";
  table_->setVisible(as_table);
  plot()->setVisible(!as_table);
  figure_->setEnabled(!as_table);
  if (!result_ || as_table) return plot()->show_plot({});
  show_notice({});
  const SweepPlot choice{figure_->currentData().toString().toStdString(), view_->currentText() == "Lines"};
  plot()->show_plot(
      [swept = result_, choice](const Drawing::Style& look) { return draw(*swept, choice, look); });
}

void SweepPage::choose_point(std::int64_t place) {
  const SweepPoint& point = result_->points[place];
  if (point.settings.empty()) return show_notice(point.prediction.verdict);
  Q_EMIT timeline_chosen(point.settings);
}

}  // namespace spillcast::gui
