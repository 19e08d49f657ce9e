#include "gui/panels/what_if_form.hpp"

#include <QAbstractItemView>
#include <QComboBox>
#include <QCompleter>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <algorithm>

#include "gui/layout/inputs.hpp"
#include "gui/panels/look.hpp"
#include "gui/panels/share_bar.hpp"

namespace spillcast::gui {
namespace {

constexpr const char* unset = "default";
/// The property of a box that holds the scenario's own value.
constexpr const char* shown_value = "shown";

/// A heading if it has no key. The choices are only suggestions: any text may be typed.
struct FormRow {
  const char* label;
  std::string_view key = {};
  const char* meaning = "";
  std::string_view choices = {};
};

constexpr std::array<FormRow, 23> rows{{
    {"Machine"},
    {"GPU", "machine.gpu", "A card from the catalogue", "none"},
    {"Link", "machine.pcie", "The slot's PCIe generation and width",
     "3.0 x4|3.0 x8|3.0 x16|4.0 x4|4.0 x8|4.0 x16|5.0 x8|5.0 x16|nvlink-c2c|unified"},
    {"RAM", "machine.ram", "The size of the machine's RAM",
     "16 GiB|32 GiB|64 GiB|96 GiB|128 GiB|192 GiB|256 GiB|384 GiB|512 GiB|1024 GiB"},
    {"Disk read", "machine.disk_read", "The sequential rate of the offload disk",
     "0.5 GB/s|2 GB/s|3.5 GB/s|7 GB/s|14 GB/s|28 GB/s"},
    {"Model and job"},
    {"Model", "model.name", "A name from the catalogue, or the path of a model"},
    {"Weight type", "model.weights", "How the weights are stored",
     "fp32|fp16|bf16|fp8|int8|int4|nf4|mxfp4|q8_0|q6_k|q5_k_m|q4_k_m|q3_k_m|q2_k"},
    {"Batch", "job.batch", "Sequences at once", "1|2|4|8|16|32|64|128|256"},
    {"Prompt", "job.prompt", "Tokens read per sequence", "0|32|128|512|1024|2048|8192|32768"},
    {"Output", "job.output", "Tokens written per sequence", "1|8|32|128|512|2048"},
    {"Sequence", "job.sequence", "Tokens per sample", "128|512|1024|2048|8192"},
    {"Placement"},
    {"Engine flags", "engine.args", "The engine's own flags, as typed"},
    {"Weights", "plan.weights", "A tier, or shares such as gpu=0.2, ram=0.8", "gpu|ram|disk"},
    {"KV cache", "plan.kv", "A tier, or shares such as gpu=0.2, ram=0.8", "gpu|ram|disk"},
    {"Compute on", "plan.spilled_compute", "Stream spilled weights to the GPU, or compute them on the CPU",
     "gpu|cpu|auto"},
    {"Memory kind", "plan.host_memory", "How RAM holds what has spilled",
     "pinned|pageable|mmap|registered|managed|zero-copy|swap"},
    {"Prefetch", "plan.prefetch", "Layers fetched ahead; 0 overlaps nothing", "0|1|2|3|4|8"},
    {"Slice", "plan.slice", "Sequences that pass through a layer at once", "1|2|4|8|16|32|64"},
    {"To run it here"},
    {"Device", "machine.device", "The device of spillcast's own executor", "cpu|cuda"},
    {"Budget", "machine.budget", "The most fast memory that a run may use",
     "128 MiB|200 MiB|512 MiB|1 GiB|4 GiB|16 GiB"},
}};

bool applies(std::string_view key, const std::vector<Setting>& settings) {
  const bool has_engine = !value_of(settings, "engine.name").empty();
  if (key == "job.prompt" || key == "job.output") return generates(settings);
  if (key == "job.sequence") return !generates(settings);
  if (key.starts_with("engine.")) return has_engine;
  return !has_engine || !key.starts_with("plan.");
}

/// Leaves the box alone if the value is the same, since the user may be typing in it.
void show_value(QComboBox* box, QString value) {
  if (value.endsWith("=1.0}") && !value.contains(',')) value = value.mid(1, value.indexOf('=') - 1);
  if (value == box->property(shown_value)) return;
  box->setProperty(shown_value, value);
  box->setCurrentIndex(std::max(0, box->findText(value)));
  box->setEditText(value);
  box->lineEdit()->setCursorPosition(0);
}

}  // namespace

WhatIfForm::WhatIfForm()
    : form_(new QFormLayout(this)), shares_(new ShareBar), others_(plain_label({}, "faint")) {
  form_->setContentsMargins(10, 2, 10, 6);
  form_->setVerticalSpacing(3);
  for (const FormRow& row : rows) {
    if (row.key.empty()) {
      form_->addRow(plain_label(row.label, "heading"));
      continue;
    }
    add_box(row.label, std::string(row.key), row.choices);
    boxes_.back()->setToolTip(row.meaning + (" (" + qt_text(row.key) + ")"));
    if (row.key == "plan.weights") form_->addRow(shares_);
  }
  others_->setObjectName("other keys");
  form_->addRow(others_);
  connect(shares_, &ShareBar::shares_chosen, this, [this](const std::string& shares) {
    Q_EMIT edited({"plan.weights", shares});
  });
}

void WhatIfForm::add_box(const char* label, const std::string& key, std::string_view choices) {
  auto* box = boxes_.emplace_back(new QComboBox);
  box->setObjectName(qt_text(key));
  box->setEditable(true);
  box->setInsertPolicy(QComboBox::NoInsert);
  box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  box->setMinimumContentsLength(6);
  box->setMinimumWidth(60);
  box->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
  box->setMaxVisibleItems(20);
  box->addItem(unset);
  box->addItems(qt_text(choices).split('|', Qt::SkipEmptyParts));
  box->clearEditText();
  // Inline completion would turn a typed "1" into "128".
  box->completer()->setCompletionMode(QCompleter::PopupCompletion);
  box->completer()->setFilterMode(Qt::MatchContains);
  box->lineEdit()->setPlaceholderText(unset);
  connect(box, &QComboBox::activated, this, [this, box] { commit(box); });
  connect(box->lineEdit(), &QLineEdit::editingFinished, this, [this, box] { commit(box); });
  form_->addRow(label, box);
}

void WhatIfForm::commit(QComboBox* box) {
  if (box->currentText() == unset) box->clearEditText();
  const QString text = box->currentText().trimmed();
  if (text != box->property(shown_value).toString())
    Q_EMIT edited({box->objectName().toStdString(), text.toStdString()});
}

void WhatIfForm::commit_typing() {
  for (QComboBox* box : boxes_) commit(box);
}

void WhatIfForm::offer(const std::string& key, const std::vector<std::string>& values) {
  auto* box = findChild<QComboBox*>(qt_text(key));
  for (const std::string& value : values) box->addItem(qt_text(value));
  box->view()->setMinimumWidth(box->view()->sizeHintForColumn(0) + 24);
}

void WhatIfForm::show_settings(const std::vector<Setting>& settings) {
  for (QComboBox* box : boxes_) {
    const std::string key = box->objectName().toStdString();
    show_value(box, QString::fromStdString(value_of(settings, key)));
    if (key == "machine.pcie") {
      const std::string measured = value_of(settings, "machine.link_h2d");
      box->lineEdit()->setPlaceholderText(measured.empty() ? unset : qt_text(measured));
    }
    form_->setRowVisible(box, applies(key, settings));
  }
  form_->setRowVisible(shares_, applies("plan.weights", settings));
  std::string others;
  for (const Setting& setting : settings) {
    const auto shows_it = [&](const FormRow& row) {
      return row.key == setting.key && applies(row.key, settings);
    };
    if (std::none_of(rows.begin(), rows.end(), shows_it)) {
      others += "\n" + setting.key + " = " + setting.value;
    }
  }
  others_->setText(others.empty() ? "" : qt_text("Also set:" + others));
}

void WhatIfForm::show_prediction(const Prediction& prediction) {
  shares_->show_memory(prediction.memory);
}

}  // namespace spillcast::gui
