#pragma once

#include <QObject>
#include <QThreadPool>
#include <atomic>
#include <functional>
#include <memory>

namespace spillcast::gui {

/// Does one kind of slow work off the GUI thread. Newer work cancels older, whose result is never shown.
class Job : public QObject {
  Q_OBJECT

 public:
  /// Tells how far the work has come. Returns false once it is cancelled.
  using Report = std::function<bool(const std::string& activity, double share)>;
  /// What to do with the result, back on the GUI thread.
  using Finish = std::function<void()>;
  using Work = std::function<Finish(const Report& report)>;

  explicit Job(QObject* parent);
  /// Cancels, and waits for the work to stop.
  ~Job() override;

  void start(Work work);
  void cancel();
  /// Whether a result is still to come.
  bool pending() const { return cancelled_ != nullptr; }

 Q_SIGNALS:
  void progressed(const std::string& activity, double share);
  void failed(const std::string& message);
  /// After the result, a failure or `cancel`.
  void ended();

 private:
  using Flag = std::shared_ptr<std::atomic<bool>>;

  Finish attempt(const Work& work, const Flag& cancelled);
  void post(const Flag& cancelled, const Finish& action);

  Flag cancelled_;
  QThreadPool pool_;
};

/// Whether any job under `owner` is pending.
bool has_pending_jobs(const QObject& owner);

}  // namespace spillcast::gui
