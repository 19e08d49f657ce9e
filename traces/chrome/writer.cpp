#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/files.hpp"
#include "traces/chrome/header.hpp"
#include "traces/chrome/microseconds.hpp"
#include "traces/lane_order.hpp"
#include "traces/trace_file.hpp"

namespace spillcast {
namespace {

constexpr std::size_t max_rows = 64;

/// Viewers drop spans that overlap on a thread without nesting, so those go to further rows of their lane.
/// Fills in each span's row, and returns how many there are.
std::size_t assign_rows(const Trace& trace, const std::vector<SpanId>& spans,
                        std::vector<std::uint8_t>& rows) {
  std::vector<std::vector<Nanoseconds>> open_ends(1);
  for (const SpanId id : spans) {
    std::size_t row = 0;
    for (; row + 1 < max_rows && row < open_ends.size(); ++row) {
      std::vector<Nanoseconds>& ends = open_ends[row];
      while (!ends.empty() && ends.back() <= trace.start(id)) ends.pop_back();
      if (ends.empty() || trace.end(id) <= ends.back()) break;
    }
    if (row == open_ends.size()) open_ends.emplace_back();
    open_ends[row].push_back(trace.end(id));
    rows[id] = static_cast<std::uint8_t>(row);
  }
  return open_ends.size();
}

class Writer {
 public:
  Writer(const Trace& trace, const std::string& path)
      : trace_(trace), file_(path), rows_(trace.span_count()) {}

  void write() {
    file_.write("{\"traceEvents\":[\n");
    file_.write(fmt::format(R"({{"ph":"M","name":"{}","pid":0,"tid":0,"args":{}}})", header_event_name,
                            to_json(header_of(trace_), 0)));
    write_threads();
    write_spans();
    write_flows();
    for (const Synchronization& wait : trace_.synchronizations()) end_event(wait_event(wait));
    write_counters();
    file_.write("\n],\"displayTimeUnit\":\"ns\"}\n");
    file_.commit();
  }

 private:
  /// The parts of an event that depend only on its label.
  struct LabelText {
    std::string head;
    std::string before_numbers;
    std::string before_slice;
  };

  void add(std::string_view text) { event_ += text; }

  template <class Number>
  void add(std::string_view before, Number number) {
    std::array<char, 32> digits{};
    const char* end = std::to_chars(digits.begin(), digits.end(), std::isfinite(number) ? number : 0).ptr;
    event_.append(before).append(digits.data(), end - digits.data());
  }

  void add_time(std::string_view before, Nanoseconds time) {
    add(before);
    append_microseconds(event_, time);
  }

  void add_place(SpanId id) {
    add(threads_[trace_.lane_of(id)][rows_[id]]);
    add_time(R"(,"ts":)", trace_.start(id));
  }

  void end_event(std::string_view tail) {
    add(tail);
    file_.write(event_);
    event_ = ",\n";
  }

  void write_metadata(std::string_view kind, const std::string& place, const std::string& name, int order,
                      std::string_view reference = {}) {
    end_event(fmt::format(R"({{"ph":"M","name":"{}_name"{}{},"args":{{"name":{}}}}})", kind, place, reference,
                          json_string(name)));
    end_event(fmt::format(R"({{"ph":"M","name":"{}_sort_index"{},"args":{{"sort_index":{}}}}})", kind, place,
                          order));
  }

  /// The "pid" member for a group, which is declared on first use.
  const std::string& process_of(const std::string& group) {
    const auto [entry, is_new] = processes_.try_emplace(group);
    if (is_new) {
      const auto number = static_cast<int>(processes_.size());
      entry->second = fmt::format(R"(,"pid":{})", number);
      write_metadata("process", entry->second, group.empty() ? "spillcast" : group, number);
    }
    return entry->second;
  }

  void write_threads() {
    // Perfetto takes a thread whose number is its process's for the main one, and moves it to the top.
    int thread = static_cast<int>(trace_.lanes().size() + trace_.counters().size());
    for (const std::vector<SpanId>& spans : spans_by_lane(trace_)) {
      const Lane& lane = trace_.lanes()[threads_.size()];
      const std::string reference = fmt::format(R"(,"ref":{})", threads_.size());
      std::vector<std::string>& places = threads_.emplace_back(assign_rows(trace_, spans, rows_));
      for (std::size_t row = 0; row < places.size(); ++row) {
        places[row] = fmt::format(R"({},"tid":{})", process_of(lane.group), ++thread);
        const std::string name = row == 0 ? lane.name : fmt::format("{} ({})", lane.name, row + 1);
        write_metadata("thread", places[row], name, thread, reference);
      }
    }
  }

  static LabelText text_of(const Label& label) {
    LabelText text{R"({"ph":"X","name":)" + json_string(label.name),
                   fmt::format(R"(,"args":{{"role":"{}")", name_of(label.role))};
    if (!label.category.empty()) text.head += R"(,"cat":)" + json_string(label.category);
    if (label.kind != SpanKind::other)
      text.before_numbers += fmt::format(R"(,"span_kind":"{}")", name_of(label.kind));
    if (label.pages != HostPages::unknown)
      text.before_numbers += fmt::format(R"(,"pages":"{}")", name_of(label.pages));
    if (!label.phase.empty()) {
      const std::string phase = json_string(label.phase);
      const std::string operation = json_string(label.operation);
      text.before_numbers += R"(,"step":)" + phase.substr(0, phase.size() - 1);
      text.before_slice = '/' + operation.substr(1, operation.size() - 2) + '/';
    }
    return text;
  }

  void write_spans() {
    std::vector<LabelText> texts;
    texts.reserve(trace_.labels().size());
    for (const Label& label : trace_.labels()) texts.push_back(text_of(label));
    for (SpanId id = 0; id < trace_.span_count(); ++id) {
      const LabelText& text = texts[trace_.label_id(id)];
      add(text.head);
      add_place(id);
      add_time(R"(,"dur":)", trace_.duration(id));
      add(text.before_numbers);
      if (const std::optional<TraceStep> step = trace_.step(id)) {
        add("/", step->iteration);
        add("/", step->layer);
        add(text.before_slice, step->slice);
        add("\"");
      }
      if (trace_.bytes(id) != 0) add(R"(,"bytes":)", trace_.bytes(id));
      if (trace_.flops(id) != 0) add(R"(,"flops":)", trace_.flops(id));
      if (trace_.correlation(id) != 0) add(R"(,"correlation":)", trace_.correlation(id));
      end_event("}}");
    }
  }

  void write_flow_end(std::string_view head, std::size_t number, SpanId span) {
    add(head, number);
    add_place(span);
    add(R"(,"ref":)", span);
    end_event("}");
  }

  void write_flows() {
    std::size_t number = 0;
    for (const Flow& flow : trace_.flows()) {
      write_flow_end(R"({"ph":"s","name":"wait","cat":"wait","id":)", ++number, flow.from);
      write_flow_end(R"({"ph":"f","bp":"e","name":"wait","cat":"wait","id":)", number, flow.to);
    }
  }

  void write_counters() {
    std::size_t number = 0;
    for (const Counter& counter : trace_.counters()) {
      const std::string head = fmt::format(R"({{"ph":"C","name":{}{},"ref":{},"ts":)",
                                           json_string(counter.name), process_of(counter.group), number++);
      for (const CounterSample& sample : counter.samples) {
        add_time(head, sample.time);
        add(R"(,"args":{"value":)", sample.value);
        end_event("}}");
      }
    }
  }

  const Trace& trace_;
  AtomicFile file_;
  std::string event_ = ",\n";
  std::map<std::string, std::string> processes_;
  /// The "pid" and "tid" members, by lane and row.
  std::vector<std::vector<std::string>> threads_;
  std::vector<std::uint8_t> rows_;
};

}  // namespace

void write_trace(const Trace& trace, const std::string& path) {
  Writer(trace, path).write();
}

}  // namespace spillcast
