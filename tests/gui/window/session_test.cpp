#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QDialog>
#include <QDir>
#include <QDropEvent>
#include <QLabel>
#include <QMimeData>
#include <QSplitter>
#include <QTextBrowser>
#include <QToolButton>
#include <filesystem>

#include "api/predict.hpp"
#include "base/files.hpp"
#include "gui/panels/explorer.hpp"
#include "gui/panels/memory_bars.hpp"
#include "gui/panels/notice_bar.hpp"
#include "gui/panels/share_bar.hpp"
#include "gui/panels/timeline_view.hpp"
#include "gui/panels/welcome_page.hpp"
#include "gui/window/launch.hpp"
#include "tests/gui/window/driver.hpp"
#include "tests/support/program.hpp"

namespace spillcast::gui {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

TEST_F(Window, TheFirstScreenOffersEveryExample) {
  const QStringList names = QDir(source_path("examples").c_str()).entryList({"*.toml"});
  ASSERT_FALSE(names.empty());
  for (const QString& name : names) {
    ASSERT_TRUE(find<WelcomePage>()->isVisible());
    click_button(name);
    const Prediction expected = predict({source_path("examples/" + name.toStdString())});
    EXPECT_THAT(headline(), HasSubstr("Total time: " + format_duration(expected.figure("total_s")->value)));
    press(QKeySequence("Ctrl+W"));
  }
}

TEST_F(Window, OpensByDialogAndByDrop) {
  will_choose_file(save_trace("a.json", streamed_trace(TraceOrigin::predicted)));
  click_button("Open a scenario or traces…");
  EXPECT_THAT(headline(), HasSubstr("Length: 44.0 ms (8 spans)"));
  will_choose_file(save_trace("b.json", streamed_trace(TraceOrigin::measured, 20 * ms)));
  press(QKeySequence("Ctrl+Shift+O"));
  EXPECT_THAT(headline(), HasSubstr("Total error: 48%"));

  QMimeData files;
  files.setUrls({QUrl::fromLocalFile(folder.path("b.json").c_str())});
  QDragEnterEvent enter({600, 300}, Qt::CopyAction, &files, Qt::LeftButton, {});
  QDropEvent drop({600, 300}, Qt::CopyAction, &files, Qt::LeftButton, {});
  QApplication::sendEvent(window.get(), &enter);
  EXPECT_TRUE(enter.isAccepted());
  QApplication::sendEvent(window.get(), &drop);
  QApplication::processEvents();
  settle(*window);
  EXPECT_THAT(headline(), HasSubstr("Length: 84.0 ms"));
}

TEST_F(Window, ABadFileGivesAMessageAndWhatWasOpenStaysOpen) {
  open_one_trace();
  const std::vector<std::array<std::string, 3>> cases{{"empty.json", "", "empty"},
                                                      {"notes.txt", "Dear diary", "not a trace"},
                                                      {"none.json", R"({"traceEvents": []})", "no spans"},
                                                      {"typo.toml", "[model]\nname = 'opt-175'", "opt-175b"}};
  for (const auto& [name, content, cause] : cases) {
    open({QString::fromStdString(folder.write(name, content))});
    EXPECT_TRUE(find<NoticeBar>()->isVisible());
    EXPECT_THAT(notice(), HasSubstr(name));
    EXPECT_THAT(notice(), HasSubstr(cause));
    EXPECT_THAT(headline(), HasSubstr("Length: 44.0 ms"));
    EXPECT_FALSE(find<ProgressBanner>()->isVisible());
  }
  click_button("Dismiss");
  EXPECT_FALSE(find<NoticeBar>()->isVisible());
}

TEST_F(Window, AnEditRedrawsTheVerdictTheMemoryBarsAndTheTimeline) {
  const std::string path = open_scenario().toStdString();
  const Nanoseconds resident = view().scene().length();
  const QString bars = find<MemoryBars>()->accessibleDescription();
  const std::string verdict = label("verdict");
  set_box("plan.weights", "ram");
  const Prediction expected = predict({path, {{"plan.weights", "ram"}}});
  EXPECT_THAT(headline(), HasSubstr("Total time: " + format_duration(expected.figure("total_s")->value)));
  EXPECT_THAT(headline(), HasSubstr("Bottleneck: Link"));
  EXPECT_NE(label("verdict"), verdict);
  EXPECT_NE(find<MemoryBars>()->accessibleDescription(), bars);
  EXPECT_GT(view().scene().length(), 5 * resident);
  set_box("plan.weights", "");
  EXPECT_EQ(view().scene().length(), resident);
}

TEST_F(Window, DraggingTheSplitMovesTheWeights) {
  open_scenario();
  auto* bar = find<ShareBar>();
  drag(bar, {bar->width() - 10, 8}, {bar->width() / 2, 8});
  EXPECT_EQ(find<QComboBox>("plan.weights")->currentText(), "{gpu=0.5,ram=0.5}");
  EXPECT_THAT(headline(), HasSubstr("Bottleneck: Link"));
}

TEST_F(Window, AScenarioThatDoesNotFitShowsWhy) {
  open_scenario();
  set_box("plan.weights", "gpu");
  set_box("job.batch", "100000");
  EXPECT_THAT(headline(), HasSubstr("Does not fit"));
  EXPECT_THAT(label("verdict"), HasSubstr("GPU"));
  EXPECT_THAT(find<TimelineView>()->accessibleDescription().toStdString(), HasSubstr("does not fit"));
  EXPECT_FALSE(window->action("Pin this result")->isEnabled());
  set_box("job.batch", "1");
  EXPECT_THAT(label("verdict"), HasSubstr("It fits"));
}

TEST_F(Window, AClickOnARemedyAppliesIt) {
  open_scenario();
  set_box("plan.weights", "ram");
  set_box("machine.ram", "2 GiB");
  ASSERT_THAT(label("verdict"), HasSubstr("does not fit"));
  click(find<QLabel>("What would fit"), {20, 7});
  EXPECT_THAT(label("verdict"), HasSubstr("It fits"));
}

TEST_F(Window, WhatIsTypedButNotEnteredIsStillSaved) {
  const std::string path = open_scenario().toStdString();
  type(find<QComboBox>("plan.prefetch"), "7");
  click_button("Save");
  EXPECT_THAT(read_file(path, mib), HasSubstr("prefetch = 7"));
}

TEST_F(Window, ABadValueIsExplainedAndKeepsTheLastResult) {
  open_scenario();
  const std::string before = headline();
  set_box("machine.gpu", "<b>4090</b>x");
  EXPECT_THAT(notice(), HasSubstr("'<b>4090</b>x'"));
  EXPECT_EQ(headline(), before);
  set_box("machine.gpu", "rtx-3090");
  EXPECT_EQ(notice(), "");
  EXPECT_THAT(headline(), HasSubstr("rtx-3090"));
}

TEST_F(Window, OnlyTheLastOfQuickEditsIsShown) {
  open_scenario();
  int answers = 0;
  QObject::connect(&window->session(), &Session::answered, [&] { ++answers; });
  for (const char* batch : {"2", "3", "7"}) window->session().edit({"job.batch", batch});
  settle(*window);
  EXPECT_EQ(answers, 1);
  EXPECT_THAT(headline(), HasSubstr("7 x 8"));
}

TEST_F(Window, APinnedResultIsSetAgainstTheNext) {
  open_scenario();
  set_box("plan.weights", "ram");
  click_button("Pin");
  set_box("machine.pcie", "4.0 x8");
  EXPECT_THAT(headline(), HasSubstr("machine.pcie 4.0 x16 → 4.0 x8"));
  EXPECT_THAT(headline(), HasSubstr("(0 unmatched)"));
  EXPECT_EQ(view().scene().sides.at(0).caption, "Pinned");
  // Half the lanes, on a job that the link limits.
  EXPECT_NEAR(1.0 * view().scene().trace(1).extent().length() / view().scene().trace(0).extent().length(), 2,
              0.15);
  click_button("Unpin");
  EXPECT_EQ(view().scene().sides.size(), 1);
}

TEST_F(Window, TheSavedScenarioAndTheCopiedCommandGiveTheSamePrediction) {
  const std::string path = open_scenario().toStdString();
  set_box("plan.weights", "gpu=0.25, ram=0.75");
  EXPECT_TRUE(window->isWindowModified());
  click_button("Copy command");
  click_button("Save");
  EXPECT_FALSE(window->isWindowModified());
  EXPECT_THAT(read_file(path, mib), HasSubstr("os = \"linux\""));
  const double shown = window->session().answer()->prediction->figure("total_s")->value;
  EXPECT_DOUBLE_EQ(predict({path}).figure("total_s")->value, shown);
  const Outcome copied = run_shell(QApplication::clipboard()->text().toStdString() + " --json");
  EXPECT_DOUBLE_EQ(copied.json().find("total_s")->number(), shown);
}

TEST_F(Window, ClosingWithUnsavedEditsAsksFirst) {
  const std::string path = open_scenario().toStdString();
  set_box("job.batch", "5");
  will_press_in_question("Cancel");
  EXPECT_FALSE(window->close());
  will_press_in_question("Cancel");
  open_one_trace();
  EXPECT_THAT(headline(), HasSubstr("5 x 8"));
  will_press_in_question("Save");
  EXPECT_TRUE(window->close());
  EXPECT_THAT(read_file(path, mib), HasSubstr("batch = 5"));
  EXPECT_TRUE(dialog_answers.empty());
}

TEST_F(Window, DiscardedEditsLeaveTheFileAlone) {
  const std::string path = open_scenario().toStdString();
  set_box("job.batch", "5");
  will_press_in_question("Discard");
  EXPECT_TRUE(window->close());
  EXPECT_THAT(read_file(path, mib), Not(HasSubstr("batch")));
}

/// The tiny checkpoint that the executor's own tests use, with every weight on disk.
std::vector<Setting> tiny_run() {
  return {{"model.name", source_path("tests/data/oracles/llama")},
          {"machine.device", "cpu"},
          {"machine.cpu_cores", "1"},
          {"plan.weights", "disk"},
          {"job.prompt", "4"},
          {"job.output", "3"}};
}

TEST_F(Window, RunExecutesTheScenarioAndOpensTheComparison) {
  window->open({}, {.settings = tiny_run()});
  settle(*window);
  click_button("Run");
  EXPECT_EQ(notice(), "");
  EXPECT_THAT(headline(), HasSubstr("Measured on CPU"));
  EXPECT_THAT(headline(), HasSubstr("Total error"));
  EXPECT_THAT(headline(), HasSubstr("(0 unmatched)"));
  EXPECT_FALSE(find<ProgressBanner>()->isVisible());
  // Pinned, the measurement stays while the prediction changes.
  const SharedTrace measured = view().scene().sides.at(1).shown;
  click_button("Pin");
  set_box("machine.disk_read", "0.5 GB/s");
  EXPECT_EQ(view().scene().sides.at(1).shown, measured);
}

TEST_F(Window, CancelStopsARunAndKeepsThePrediction) {
  // Thousands of passes over 250 MB: far longer than the test may take.
  window->open({}, {.settings = {{"model.name", "opt-125m"},
                                 {"machine.device", "cpu"},
                                 {"job.prompt", "1"},
                                 {"job.output", "2000"},
                                 {"job.batch", "8"}}});
  settle(*window);
  const std::string predicted = headline();
  QEventLoop until_progress;
  click_button("Run", false);
  QObject::connect(&window->session(), &Session::progressed, &until_progress, &QEventLoop::quit);
  QObject::connect(&window->session(), &Session::failed, &until_progress, &QEventLoop::quit);
  until_progress.exec();
  EXPECT_TRUE(find<ProgressBanner>()->isVisible());
  EXPECT_FALSE(window->action("Run here")->isEnabled());
  click_button("Cancel");
  EXPECT_FALSE(find<ProgressBanner>()->isVisible());
  EXPECT_EQ(headline(), predicted);
  EXPECT_EQ(notice(), "");
  // The next request waits for the same thread, so it shows that the run has stopped.
  open_one_trace();
  EXPECT_THAT(headline(), HasSubstr("Length: 44.0 ms"));
}

TEST_F(Window, RunAsksFirstIfTheScenarioIsOfAnotherMachine) {
  open_scenario();
  will_press_in_question("Cancel");
  click_button("Run", false);
  EXPECT_TRUE(dialog_answers.empty());
  EXPECT_FALSE(window->session().working());
}

TEST_F(Window, RemembersRecentFilesTheLayoutAndTheTheme) {
  open_slow_run();
  window->action("Dark theme")->trigger();
  window->explorer().splitter()->setSizes({780, 499});
  restart();
  click_button("predicted.json + measured.json");
  EXPECT_THAT(headline(), HasSubstr("Total error"));
  EXPECT_EQ(window->explorer().side_panel()->width(), 499);
  EXPECT_EQ(pixel_at(point_at({0, 1}, 5 * ms)), dark_theme().page);
  window->action("Reset the layout")->trigger();
  EXPECT_LT(window->explorer().side_panel()->width(), 400);
}

TEST_F(Window, TheButtonsShowTheirWholeTextInTheSmallestWindow) {
  window->resize(800, 480);
  open_scenario();
  EXPECT_EQ(window->width(), 800);
  for (const QToolButton* button : window->findChildren<QToolButton*>()) {
    if (button->text() != "Copy command") continue;
    EXPECT_GE(button->width(), button->sizeHint().width());
    return;
  }
  FAIL() << "there is no such button";
}

TEST_F(Window, ATrainingStepShowsItsOwnBoxesAndSpeed) {
  open({folder.write("train.toml", "[model]\nname = 'small-cnn'\n[job]\nkind = 'train'\n").c_str()});
  EXPECT_FALSE(find<QComboBox>("job.prompt")->isVisible());
  EXPECT_TRUE(find<QComboBox>("job.sequence")->isVisible());
  EXPECT_THAT(headline(), HasSubstr("Samples/s: "));
}

TEST_F(Window, ASavedScenarioStillFindsAModelThatWasNamedByARelativePath) {
  const std::string model =
      folder.write("net.toml", "version = 1\ninput = [8]\nlayers = [{type = 'dense', outputs = 2}]\n");
  window->open({}, {.settings = {{"model.name", std::filesystem::relative(model)}}});
  settle(*window);
  const TemporaryFolder elsewhere;
  std::filesystem::create_directories(elsewhere.path("a/b/c/d/e/f"));
  ASSERT_TRUE(window->session().save(elsewhere.path("a/b/c/d/e/f/saved.toml")));
  const Outcome outcome = run_spillcast({"predict", elsewhere.path("a/b/c/d/e/f/saved.toml")});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(Window, HereReadsThisMachineIntoTheScenario) {
  start_window(*window, parse_launch({"spillcast-gui", "--here", "--set=model.name=small-cnn"}, ""));
  settle(*window);
  EXPECT_NE(value_of(window->session().scenario()->settings, "machine.cpu_cores"), "");
}

TEST_F(Window, HelpListsEveryShortcut) {
  press(Qt::Key_F1);
  const QString text = find<QDialog>()->findChild<QTextBrowser*>()->toPlainText();
  for (const QAction* action : window->findChildren<QAction*>()) {
    if (action->shortcut().isEmpty()) continue;
    EXPECT_TRUE(text.contains(action->shortcut().toString())) << action->text().toStdString();
    EXPECT_TRUE(text.contains(action->objectName())) << action->text().toStdString();
  }
}

TEST(ViewCommand, TakesAScreenshotWithNoDisplay) {
  const TemporaryFolder folder;
  const std::string picture = folder.path("out.png");
  const std::string command = "env -u DISPLAY -u WAYLAND_DISPLAY -u QT_QPA_PLATFORM spillcast view ";
  const Outcome outcome =
      run_shell(command + "--model opt-125m --gpu t4 --theme dark --size 1280x720 --screenshot " + picture);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(QImage(picture.c_str()).size(), QSize(1280, 720));
  EXPECT_EQ(QImage(picture.c_str()).pixel(2, 715), dark_theme().panel);

  EXPECT_EQ(run_shell("QT_SCALE_FACTOR=2 " + command + "--size 800x480 --screenshot " + picture).status, 0);
  EXPECT_EQ(QImage(picture.c_str()).size(), QSize(1600, 960));
  EXPECT_THAT(run_shell(command).err, HasSubstr("no display"));
}

TEST(ViewCommand, RefusesBadInput) {
  const TemporaryFolder folder;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--size=12", "--size"},
      {"--theme=pink", "--theme"},
      {"--range=2ms:1ms", "--range"},
      {"--cause=0", "--cause"},
      {folder.write("empty.json", ""), folder.path("empty.json")}};
  for (const auto& [word, where] : cases) {
    const Outcome outcome = run_spillcast({"view", word, "--screenshot", folder.path("out.png")});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, StartsWith("error: " + where));
  }
}

}  // namespace
}  // namespace spillcast::gui
