// The thin half of the Python package: it takes plain values, and returns the commands' JSON.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "api/flags.hpp"
#include "api/plots.hpp"
#include "api/spillcast.hpp"
#include "base/files.hpp"
#include "python/interruptible.hpp"

namespace spillcast::python {
namespace {

namespace py = pybind11;
using Text = std::string;
using Texts = std::vector<Text>;
using QuestionParts = std::tuple<Text, std::vector<std::tuple<Text, Text, Text>>, bool>;
using Variations = std::vector<std::pair<Text, std::variant<Text, Texts>>>;

Question question_of(const QuestionParts& parts) {
  Question question{.file = std::get<0>(parts), .here = std::get<2>(parts)};
  for (const auto& [key, value, source] : std::get<1>(parts))
    question.settings.push_back({key, value, source});
  return question;
}

/// Serves as a `Progress` and as a `ReadProgress`.
auto while_wanted(const Wanted& wanted) {
  return [&wanted](auto... /*progress*/) { return wanted(); };
}

PlanOptions search_of(bool throughput, const Text& engine, const Text& margin, const Texts& keep) {
  PlanOptions options{.goal = throughput ? Goal::throughput : Goal::latency, .engine = engine, .keep = keep};
  if (!margin.empty()) options.margin = parse_size(margin, "margin");
  return options;
}

py::bytes run_predict(const QuestionParts& parts, const std::optional<PlanOptions>& search,
                      const Text& trace) {
  return run_interruptibly([=](const Wanted& wanted) {
    if (!search) return to_json(predict(question_of(parts), {.trace = trace}));
    PlanOptions options = *search;
    options.progress = while_wanted(wanted);
    return to_json(predict_best(question_of(parts), options, {.trace = trace}));
  });
}

py::bytes run_plan(const QuestionParts& parts, const PlanOptions& search, std::optional<double> target) {
  return run_interruptibly([=](const Wanted& wanted) {
    PlanOptions options = search;
    options.target = target;
    options.progress = while_wanted(wanted);
    return to_json(plan(question_of(parts), options));
  });
}

py::bytes run_sweep(const QuestionParts& parts, const Variations& vary,
                    const std::optional<PlanOptions>& search, const Text& plot) {
  return run_interruptibly([=](const Wanted& wanted) {
    SweepOptions options{.best = search, .progress = while_wanted(wanted)};
    for (const auto& [key, values] : vary) {
      const Text* range = std::get_if<Text>(&values);
      options.vary.push_back(range != nullptr ? parse_variation(key + "=" + *range)
                                              : Variation{key, std::get<Texts>(values)});
    }
    if (!plot.empty()) check_plot(options.vary, {});
    const Sweep result = sweep(question_of(parts), options);
    if (!plot.empty()) write_file(plot, to_svg(draw(result)));
    return to_json(result);
  });
}

py::bytes run_profile(const Text& path, const Text& recorded_on, int top) {
  return run_interruptibly([=](const Wanted& wanted) {
    return to_json(profile_file(path, {.recorded_on = recorded_on, .top = top}, while_wanted(wanted)));
  });
}

py::bytes run_replay(const Text& path, const std::vector<std::pair<Text, Text>>& speeds, const Text& gpu,
                     const Text& pcie, const Texts& fixes, const Text& recorded_on, const Text& out) {
  WhatIf what_if{.gpu = gpu, .pcie = pcie, .recorded_on = recorded_on};
  for (const auto& [part, times] : speeds) set_speed(what_if, {part, times, "speed"});
  for (const Text& fix : fixes) what_if.fixes.push_back(parse_name<FindingKind>(fix, "fix"));
  return run_interruptibly(
      [=](const Wanted& wanted) { return to_json(replay_file(path, what_if, out, while_wanted(wanted))); });
}

/// A path need not be UTF-8.
py::str decoded(const Text& text) {
  return py::bytes(text).attr("decode")("utf-8", "surrogateescape");
}

py::list settings_of(const QuestionParts& parts) {
  py::list settings;
  for (const Setting& setting : to_settings(question_of(parts)))
    settings.append(py::make_tuple(setting.key, decoded(setting.value)));
  return settings;
}

void raise_in_python(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const Error& error) {
    const char* name = error.kind() == ErrorKind::bad_input ? "BadInput" : "Error";
    PyErr_SetObject(py::module_::import("spillcast._errors").attr(name).ptr(), decoded(error.what()).ptr());
  }
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  py::register_local_exception_translator(raise_in_python);
  module.attr("__version__") = SPILLCAST_VERSION;
  py::dict keys;
  for (const Setting& key : short_keys()) keys[key.value.substr(2).c_str()] = key.key;
  module.attr("short_keys") = keys;
  py::class_<PlanOptions>(module, "Search").def(py::init(&search_of));
  module.def("settings_of", settings_of);
  module.def("predict", run_predict);
  module.def("plan", run_plan);
  module.def("sweep", run_sweep);
  module.def("profile", run_profile);
  module.def("replay", run_replay);
}

}  // namespace spillcast::python
