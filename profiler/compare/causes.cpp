#include "profiler/compare/causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "traces/captions.hpp"

namespace spillcast {
namespace {

constexpr std::string_view host_work = "the host's own work";

/// A kernel's name can run to pages of template arguments.
std::string brief_name(std::string_view name) {
  std::size_t end = 72;
  if (name.size() <= end) return std::string(name.empty() ? "unnamed work" : name);
  while (end > 0 && (name[end] & 0xc0) == 0x80) --end;
  return std::string(name.substr(0, end)) + "…";
}

/// "reads", "matmul"
std::string_view work_of(const Trace& trace, SpanId span) {
  switch (trace.kind_of(span)) {
    case LaneKind::copy_to_device: return "copies to the device";
    case LaneKind::copy_to_host: return "copies to the host";
    case LaneKind::disk_read: return "reads";
    case LaneKind::disk_write: return "writes";
    default: break;
  }
  const Label& label = trace.label(span);
  // Another program's categories, such as "kernel", say less than its names.
  if (label.phase.empty()) return label.name.substr(label.name.starts_with("void ") ? 5 : 0);
  return label.category.empty() ? label.operation : label.category;
}

/// "took 1.30 times as long", with the digits that it takes to differ from 1.
std::string describe_ratio(double predicted, double measured, double count) {
  if (predicted <= 0 || measured <= 0) {
    return fmt::format("took {} each, not {}", format_duration(measured / count / 1e9),
                       format_duration(predicted / count / 1e9));
  }
  const double ratio = measured / predicted;
  if (std::abs(ratio - 1) >= 0.05) return fmt::format("took {} times as long", format_number(ratio));
  return fmt::format("took {:.2g}% {}", 100 * std::abs(ratio - 1), ratio > 1 ? "longer" : "less time");
}

}  // namespace

CauseLedger::Account& CauseLedger::book(const Subject& subject, Twins place, double weight,
                                        double difference) {
  Account& account = accounts_[subject];
  difference *= weight;
  account.difference += difference;
  account.weight += weight;
  // Entries come last step first, so of equal ones the earliest stays.
  if (difference >= account.most_slower.difference) account.most_slower = {difference, place};
  if (difference <= account.most_faster.difference) account.most_faster = {difference, place};
  return account;
}

void CauseLedger::add_step(Twins step, double weight, Nanoseconds predicted_time, Nanoseconds measured_time) {
  Sums predicted{static_cast<double>(predicted_time), static_cast<double>(predicted_.bytes(step.predicted))};
  const Sums measured{static_cast<double>(measured_time),
                      static_cast<double>(measured_.bytes(step.measured))};
  const auto add = [&](const Subject& subject, const Sums& from, const Sums& to) {
    Account& account = book(subject, step, weight, to.time - from.time);
    account.predicted = {account.predicted.time + weight * from.time,
                         account.predicted.bytes + weight * from.bytes};
    account.measured = {account.measured.time + weight * to.time, account.measured.bytes + weight * to.bytes};
  };

  const Lane& lane = measured_.lane(measured_.lane_of(step.measured));
  const Lane& predicted_lane = predicted_.lane(predicted_.lane_of(step.predicted));
  const std::string_view work = work_of(measured_, step.measured);
  if (lane.kind != predicted_lane.kind && lane.name != predicted_lane.name) {
    return add({CauseKind::moved, is_copy(lane.kind) ? "copies" : work, lane.name, predicted_lane.name},
               predicted, measured);
  }
  if (!is_copy(lane.kind))
    return add({CauseKind::compute, work, measured_.label(step.measured).phase}, predicted, measured);
  if (predicted.bytes > 0 && measured.bytes > 0) {
    // First what the real size would have taken at the predicted rate, then the rest for the rate.
    const Sums resized{predicted.time * (measured.bytes / predicted.bytes), measured.bytes};
    add({CauseKind::copy_size, work}, predicted, resized);
    predicted = resized;
  }
  add({CauseKind::copy_rate, work}, predicted, measured);
}

void CauseLedger::add_gaps(Twins step, double weight, Nanoseconds predicted, Nanoseconds measured) {
  Account& account =
      book({CauseKind::gaps}, step, weight, static_cast<double>(measured) - static_cast<double>(predicted));
  account.predicted.time += weight * static_cast<double>(predicted);
  account.measured.time += weight * static_cast<double>(measured);
}

void CauseLedger::add_host_time(Twins call, double weight, double difference) {
  book({CauseKind::gaps, host_work}, call, weight, difference);
}

void CauseLedger::add_wait(Twins step, double weight, double difference) {
  book({CauseKind::waits, work_of(measured_, step.measured)}, step, weight, difference);
}

void CauseLedger::add_unmatched(Twins span, double weight, double difference) {
  const Label& label =
      span.measured != no_span ? measured_.label(span.measured) : predicted_.label(span.predicted);
  if (label.kind == SpanKind::driver_call) return add_host_time(span, weight, difference);
  book(span.measured != no_span ? Subject{CauseKind::only_measured, work_of(measured_, span.measured)}
                                : Subject{CauseKind::only_predicted, work_of(predicted_, span.predicted)},
       span, weight, difference);
}

std::string CauseLedger::describe(const Subject& subject, const Account& account) const {
  const Sums& predicted = account.predicted;
  const Sums& measured = account.measured;
  const std::string work = brief_name(subject.work);
  const auto names = compared_names(predicted_.info(), measured_.info());
  const auto ratio = [&] { return describe_ratio(predicted.time, measured.time, account.weight); };
  const auto mean_size = [&](const Sums& sums) {
    return format_size(std::llround(sums.bytes / account.weight));
  };
  const auto mean_gap = [&](const Sums& sums) { return format_duration(sums.time / account.weight / 1e9); };
  const auto rate = [](const Sums& sums) { return format_rate(1e9 * sums.bytes / sums.time); };
  switch (subject.kind) {
    case CauseKind::copy_rate:
      if (std::min({predicted.bytes, measured.bytes, predicted.time, measured.time}) <= 0 ||
          rate(measured) == rate(predicted))
        break;
      return fmt::format("{} ran at {}, not {}", work, rate(measured), rate(predicted));
    case CauseKind::copy_size:
      return fmt::format("{} moved {} each, not {}", work, mean_size(measured), mean_size(predicted));
    case CauseKind::compute:
      if (subject.detail.empty()) break;
      return fmt::format("{} in {} {}", work, subject.detail, ratio());
    case CauseKind::moved:
      return fmt::format("{} ran on {}, not {}, and {}", work, subject.detail, subject.moved_from, ratio());
    case CauseKind::gaps:
      if (subject.work == host_work)
        return fmt::format("{} took {}", work, account.difference > 0 ? "longer" : "less time");
      return fmt::format("gaps between steps averaged {}, not {}", mean_gap(measured), mean_gap(predicted));
    case CauseKind::waits:
      return account.difference > 0 ? fmt::format("{} waited for other work, and did not overlap it", work)
                                    : fmt::format("{} overlapped other work, and did not wait for it", work);
    case CauseKind::only_measured: return fmt::format("{} ran in the {} trace only", work, names[1]);
    case CauseKind::only_predicted: return fmt::format("{} ran in the {} trace only", work, names[0]);
  }
  return fmt::format("{} {}", work, ratio());
}

std::vector<Cause> CauseLedger::ranked() const {
  std::vector<Cause> causes;
  for (const auto& [subject, account] : accounts_) {
    if (std::abs(account.difference) < 0.5) continue;
    const Twins place = (account.difference > 0 ? account.most_slower : account.most_faster).place;
    const Nanoseconds time = place.measured != no_span
                                 ? measured_.start(place.measured) - measured_.extent().start
                                 : predicted_.start(place.predicted) - predicted_.extent().start;
    causes.push_back({subject.kind, describe(subject, account), account.difference / 1e9, place.predicted,
                      place.measured, time});
  }
  std::stable_sort(causes.begin(), causes.end(),
                   [](const Cause& a, const Cause& b) { return std::abs(a.seconds) > std::abs(b.seconds); });
  return causes;
}

}  // namespace spillcast
