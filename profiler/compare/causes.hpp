#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "traces/comparison.hpp"

namespace spillcast {

struct Twins {
  SpanId predicted = no_span;
  SpanId measured = no_span;
};

/// Gathers nanoseconds of difference under causes, and puts each cause in words. Every entry has a `weight`:
/// the share of a delay at that place that reached the end of the trace.
class CauseLedger {
 public:
  CauseLedger(const Trace& predicted, const Trace& measured) : predicted_(predicted), measured_(measured) {}

  /// The difference between the two durations.
  void add_step(Twins step, double weight, Nanoseconds predicted_time, Nanoseconds measured_time);
  void add_gaps(Twins step, double weight, Nanoseconds predicted, Nanoseconds measured);
  /// A recorded thread's time in and between its calls, while it did not wait for the GPU.
  void add_host_time(Twins call, double weight, double difference);
  /// The step waited for something in only one of the traces.
  void add_wait(Twins step, double weight, double difference);
  /// One side of `span` is `no_span`.
  void add_unmatched(Twins span, double weight, double difference);

  std::vector<Cause> ranked() const;

 private:
  struct Subject {
    CauseKind kind = CauseKind::compute;
    std::string_view work;
    /// A phase, or where moved work went.
    std::string_view detail;
    std::string_view moved_from;

    auto operator<=>(const Subject&) const = default;
  };
  struct Sums {
    double time = 0;
    double bytes = 0;
  };
  struct Extreme {
    double difference = 0;
    Twins place;
  };
  struct Account {
    double difference = 0;
    double weight = 0;
    Sums predicted;
    Sums measured;
    Extreme most_slower;
    Extreme most_faster;
  };

  Account& book(const Subject& subject, Twins place, double weight, double difference);
  std::string describe(const Subject& subject, const Account& account) const;

  const Trace& predicted_;
  const Trace& measured_;
  std::map<Subject, Account> accounts_;
};

}  // namespace spillcast
