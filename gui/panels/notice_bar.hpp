#pragma once

#include <QFrame>

class QLabel;
class QProgressBar;

namespace spillcast::gui {

/// An error, across the top of the window until it is dismissed or mended.
class NoticeBar : public QFrame {
  Q_OBJECT

 public:
  NoticeBar();

  /// An empty message hides the bar.
  void show_message(const std::string& message);
  QString message() const;

 private:
  QLabel* label_;
};

/// How far slow work has come, with a button that cancels it.
class ProgressBanner : public QFrame {
  Q_OBJECT

 public:
  ProgressBanner();

  /// A share of zero is an unknown one.
  void show_progress(const std::string& activity, double share);

 Q_SIGNALS:
  void cancelled();

 private:
  QLabel* label_;
  QProgressBar* bar_;
};

}  // namespace spillcast::gui
