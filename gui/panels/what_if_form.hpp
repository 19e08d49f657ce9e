#pragma once

#include <QWidget>

#include "api/prediction.hpp"
#include "api/question.hpp"

class QComboBox;
class QFormLayout;
class QLabel;

namespace spillcast::gui {

class ShareBar;

/// A box for each of the main keys of a scenario, which is also the box's object name.
class WhatIfForm : public QWidget {
  Q_OBJECT

 public:
  WhatIfForm();

  void show_settings(const std::vector<Setting>& settings);
  void show_prediction(const Prediction& prediction);
  /// Takes what has been typed but not yet entered.
  void commit_typing();
  /// Adds to the values that a key's box offers.
  void offer(const std::string& key, const std::vector<std::string>& values);

 Q_SIGNALS:
  /// An empty value leaves the key to its default.
  void edited(const spillcast::Setting& setting);

 private:
  void add_box(const char* label, const std::string& key, std::string_view choices);
  void commit(QComboBox* box);

  QFormLayout* form_;
  ShareBar* shares_;
  QLabel* others_;
  std::vector<QComboBox*> boxes_;
};

}  // namespace spillcast::gui
