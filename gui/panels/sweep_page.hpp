#pragma once

#include <array>

#include "gui/layout/studies.hpp"
#include "gui/panels/study_page.hpp"

class QCheckBox;
class QLabel;
class QLineEdit;

namespace spillcast::gui {

class SweepTableView;

/// Up to three keys with their values, and the points as a plot or a table.
class SweepPage : public StudyPage {
  Q_OBJECT

 public:
  SweepPage();

  /// Fills the form from texts of the form KEY=VALUES.
  void set_variations(const QStringList& texts);
  /// Null while there is no answer.
  const std::shared_ptr<const Sweep>& result() const { return result_; }

  static constexpr std::size_t most_keys = 3;

 protected:
  Work work() override;
  std::string command() const override;
  void clear_answer() override;
  void scenario_changed() override;

 private:
  struct Row {
    QWidget* whole = nullptr;
    QComboBox* key = nullptr;
    QLineEdit* values = nullptr;
    QWidget* files = nullptr;
    /// The key that the values are for.
    QString settled_key;
  };

  void add_row(Row& row, const char* label);
  void settle_key(Row& row);
  void choose_files(const Row& row);
  void show_rows();
  void show_result();
  void choose_point(std::int64_t place);
  SweepForm form() const;

  std::array<Row, most_keys> rows_;
  QCheckBox* best_;
  QComboBox* figure_;
  QComboBox* view_;
  SweepTableView* table_;
  QLabel* findings_;
  std::shared_ptr<const Sweep> result_;
};

}  // namespace spillcast::gui
