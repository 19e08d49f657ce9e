#include "gui/panels/job.hpp"

#include <QElapsedTimer>
#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace spillcast::gui {
namespace {

constexpr int milliseconds_between_reports = 30;

}  // namespace

Job::Job(QObject* parent) : QObject(parent) {
  pool_.setMaxThreadCount(1);
}

Job::~Job() {
  if (cancelled_) *cancelled_ = true;
  pool_.waitForDone();
}

void Job::start(Work work) {
  if (cancelled_) *cancelled_ = true;
  cancelled_ = std::make_shared<std::atomic<bool>>(false);
  pool_.clear();
  pool_.start([this, work = std::move(work), cancelled = cancelled_] {
    post(cancelled, [this, finish = attempt(work, cancelled)] {
      cancelled_.reset();
      finish();
      if (!pending()) Q_EMIT ended();
    });
  });
}

void Job::cancel() {
  if (!cancelled_) return;
  *std::exchange(cancelled_, nullptr) = true;
  Q_EMIT ended();
}

Job::Finish Job::attempt(const Work& work, const Flag& cancelled) {
  QElapsedTimer since_report;
  std::string last_activity;
  const Report report = [&](const std::string& activity, double share) {
    if (!since_report.isValid() || activity != last_activity ||
        since_report.hasExpired(milliseconds_between_reports)) {
      since_report.start();
      last_activity = activity;
      post(cancelled, [this, activity, share] { Q_EMIT progressed(activity, share); });
    }
    return !*cancelled;
  };
  std::string message;
  try {
    return work(report);
  } catch (const Error& error) {
    message = error.what();
  } catch (const std::bad_alloc&) {
    message = "Out of memory.\nClose other programs, or open a shorter trace.";
  } catch (const std::exception& error) {
    message = std::string("Internal error: ") + error.what() + "\nThis is a bug in spillcast.";
  }
  return [this, message] { Q_EMIT failed(message); };
}

void Job::post(const Flag& cancelled, const Finish& action) {
  const auto unless_cancelled = [cancelled, action] {
    if (!*cancelled) action();
  };
  QMetaObject::invokeMethod(this, unless_cancelled, Qt::QueuedConnection);
}

bool has_pending_jobs(const QObject& owner) {
  const QList<Job*> jobs = owner.findChildren<Job*>();
  return std::any_of(jobs.begin(), jobs.end(), [](const Job* job) { return job->pending(); });
}

}  // namespace spillcast::gui
