#include "gui/panels/explorer.hpp"

#include <QApplication>
#include <QLabel>
#include <QLineEdit>
#include <QScrollArea>
#include <QSplitter>
#include <QTabWidget>
#include <QToolButton>
#include <QVBoxLayout>

#include <utility>

#include "gui/layout/wording.hpp"
#include "gui/panels/causes_list.hpp"
#include "gui/panels/details_pane.hpp"
#include "gui/panels/headline_bar.hpp"
#include "gui/panels/job.hpp"
#include "gui/panels/look.hpp"
#include "gui/panels/timeline_view.hpp"
#include "gui/panels/verdict_panel.hpp"

namespace spillcast::gui {
namespace {

constexpr int verdict_tab = 0;
constexpr int causes_tab = 1;
constexpr int side_width = 316;
/// A cause is shown with this many times its span's length around it.
constexpr double cause_context = 5;

}  // namespace

Explorer::Explorer()
    : headline_(new HeadlineBar),
      timeline_(new TimelineView),
      search_(new QLineEdit),
      lit_count_(plain_label({}, "faint")),
      tools_(new QWidget),
      tabs_(new QTabWidget),
      verdict_(new VerdictPanel),
      causes_(new CausesList),
      details_(new DetailsPane),
      side_(thin_splitter(Qt::Vertical, tabs_, details_)),
      lighting_(new Job(this)),
      totalling_(new Job(this)) {
  search_->setObjectName("search");
  search_->setPlaceholderText("Find a name, role or step id");
  search_->setClearButtonEnabled(true);
  search_->setMaximumWidth(260);
  lit_count_->setObjectName("lit count");
  lit_count_->setWordWrap(false);
  auto* tools = new QHBoxLayout(tools_);
  tools->setContentsMargins(10, 4, 10, 2);
  tools->addWidget(search_, 2);
  tools->addWidget(lit_count_, 1);
  tabs_->addTab(scrolled(verdict_), "Verdict");
  tabs_->addTab(causes_, "Causes");
  side_->setMinimumWidth(240);
  side_->setSizes({360, 340});

  splitter_ = thin_splitter(Qt::Horizontal, column_of({headline_, tools_, timeline_}), side_);
  splitter_->setStretchFactor(0, 1);
  splitter_->setSizes({1, side_width});
  auto* whole = new QVBoxLayout(this);
  whole->setContentsMargins({});
  whole->addWidget(splitter_);

  connect(search_, &QLineEdit::textEdited, this, [this] { relight(); });
  connect(search_, &QLineEdit::returnPressed, this, [this] {
    if (lighting_->pending()) return relight(true);
    step_through_lit(QApplication::keyboardModifiers().testFlag(Qt::ShiftModifier) ? -1 : 1);
  });
  connect(timeline_, &TimelineView::selection_changed, this, &Explorer::show_selection);
  connect(details_, &DetailsPane::span_chosen, timeline_, &TimelineView::go_to);
  connect(verdict_, &VerdictPanel::remedy_chosen, this, &Explorer::settings_chosen);
  connect(causes_, &CausesList::cause_chosen, this, &Explorer::go_to_cause);
}

void Explorer::add_tool(QAction* action) {
  tools_->layout()->addWidget(action_button(action));
}

const Headline& Explorer::headline() const {
  return headline_->headline();
}

QWidget* Explorer::side_panel() const {
  return side_;
}

void Explorer::show_answer(const Answer& answer, bool keep_place) {
  const bool compares = answer.scene && answer.scene->comparison;
  if (answer.prediction) verdict_->show_prediction(*answer.prediction);
  causes_->show_causes(compares ? answer.scene->comparison->causes : std::vector<Cause>());
  tabs_->setTabVisible(verdict_tab, answer.prediction.has_value());
  tabs_->setTabVisible(causes_tab, compares);
  if (!keep_place || !compares) tabs_->setCurrentIndex(compares ? causes_tab : verdict_tab);
  tabs_->setVisible(answer.prediction || compares);
  details_->setVisible(answer.scene != nullptr);
  tools_->setVisible(answer.scene != nullptr);
  headline_->show_headline(answer.headline);
  timeline_->show_scene(answer.scene, keep_place,
                        answer.prediction ? qt_text(answer.prediction->verdict) : "");
  set_aligned(aligned_ && keep_place);
  if (!keep_place) search_->clear();
  relight();
}

void Explorer::show_selection() {
  totalling_->cancel();
  const ViewState* state = timeline_->state();
  if (state == nullptr) return details_->show_details({});
  if (state->selected()) return details_->show_details(describe_span(state->scene(), state->selected()));
  if (!state->selected_range()) return details_->show_details(describe_scene(state->scene()));
  totalling_->start([this, view = *state](const Job::Report& /*report*/) {
    return
        [this, details = describe_range(view, *view.selected_range())] { details_->show_details(details); };
  });
}

void Explorer::start_search() {
  search_->setFocus();
  search_->selectAll();
}

void Explorer::search(const QString& text, bool then_go) {
  search_->setText(text);
  relight(then_go);
}

void Explorer::set_critical_path(bool lit) {
  critical_path_ = lit;
  search(lit ? QString() : search_->text(), false);
}

void Explorer::relight(bool then_go) {
  lighting_->cancel();
  const std::string text = search_->text().trimmed().toStdString();
  if (timeline_->state() == nullptr || (text.empty() && !critical_path_)) return show_light(nullptr, false);
  lighting_->start(
      [this, text, then_go, scene = timeline_->state()->shared_scene()](const Job::Report& /*report*/) {
        const auto highlight = std::make_shared<const Highlight>(
            text.empty() ? Highlight::critical_path(*scene) : Highlight::matching(*scene, text));
        return [this, highlight, then_go, is_search = !text.empty()] {
          show_light(highlight, is_search);
          if (then_go) step_through_lit(1);
        };
      });
}

void Explorer::show_light(const std::shared_ptr<const Highlight>& highlight, bool is_search) {
  lit_place_.reset();
  timeline_->change(
      [&](ViewState& state) { state.highlight = highlight && highlight->count() > 0 ? highlight : nullptr; });
  lit_count_->setText(
      highlight ? qt_text(format_count(highlight->count()) + (is_search ? " found" : " on the path")) : "");
}

void Explorer::step_through_lit(int steps) {
  const ViewState* state = timeline_->state();
  if (state == nullptr || !state->highlight) return;
  const std::int64_t count = state->highlight->count();
  lit_place_ = (lit_place_.value_or(steps > 0 ? -1 : 0) + steps + count) % count;
  lit_count_->setText(qt_text(format_count(*lit_place_ + 1) + " of " + format_count(count)));
  timeline_->go_to(state->highlight->at(*lit_place_));
}

void Explorer::set_aligned(bool aligned) {
  timeline_->change([&](ViewState& state) { state.set_aligned(aligned); });
  if (std::exchange(aligned_, aligned) != aligned) Q_EMIT aligned_changed(aligned);
}

void Explorer::go_to_cause(int row) {
  const Cause cause = timeline_->state()->scene().comparison->causes[row];
  const SpanRef span =
      cause.measured_span == no_span ? SpanRef{0, cause.predicted_span} : SpanRef{1, cause.measured_span};
  if (!span) return;
  bool twin_is_out_of_view = false;
  timeline_->change([&](ViewState& state) {
    state.select(span);
    state.reveal(span);
    const SpanRef twin = state.scene().twin_of(span);
    const auto [start, end] = state.range_of(span);
    const TimeRange other = state.range_of(twin ? twin : span);
    const double context = std::max(end - start, other.end - other.start) * cause_context;
    state.zoom_to({start - context, end + context});
    twin_is_out_of_view = other.start < state.viewport().start || other.end > state.viewport().end;
  });
  if (twin_is_out_of_view) set_aligned(true);
}

void Explorer::back_out() {
  const ViewState* state = timeline_->state();
  if (search_->hasFocus() || state == nullptr || (!state->selected() && !state->selected_range()))
    search({}, false);
  timeline_->change([](ViewState& view) { view.select(SpanRef{}); });
  timeline_->setFocus();
}

}  // namespace spillcast::gui
