#pragma once

#include "gui/layout/studies.hpp"
#include "gui/panels/study_page.hpp"

class QLineEdit;
class QTextBrowser;

namespace spillcast::gui {

/// The best plan and its rivals as bars, and under them the reasons, the commands and the advice.
class PlanPage : public StudyPage {
  Q_OBJECT

 public:
  PlanPage();

 protected:
  Work work() override;
  std::string command() const override;
  void clear_answer() override;
  void changeEvent(QEvent* event) override;

 private:
  PlanForm form() const;
  void show_passages();
  void follow(const QUrl& link);

  QComboBox* goal_;
  QComboBox* engine_;
  QLineEdit* margin_;
  QLineEdit* target_;
  QTextBrowser* text_;
  std::vector<PlanPassage> passages_;
};

}  // namespace spillcast::gui
