#pragma once

#include <QWidget>

#include "api/prediction.hpp"
#include "api/question.hpp"

class QLabel;

namespace spillcast::gui {

class MemoryBars;

/// Whether a job fits, how full each memory is, and what limits it or what would make it fit.
class VerdictPanel : public QWidget {
  Q_OBJECT

 public:
  VerdictPanel();

  void show_prediction(const Prediction& prediction);

 Q_SIGNALS:
  void remedy_chosen(const std::vector<spillcast::Setting>& settings);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  struct Passage {
    QLabel* heading = nullptr;
    QLabel* text = nullptr;

    void show_text(const QString& words) const;
    void show_sentences(const std::vector<std::string>& sentences) const;
  };

  Passage add_passage(const char* heading);
  void show_remedies();

  QLabel* verdict_;
  MemoryBars* bars_;
  std::vector<Remedy> offered_;
  Passage reason_;
  Passage remedies_;
  Passage range_;
  Passage warnings_;
  Passage assumptions_;
};

}  // namespace spillcast::gui
