#include "api/predict.hpp"
#include "sim/forecast/forecast.hpp"
#include "sim/machine/convolution_time.hpp"
#include "sim/schedule/schedule_file.hpp"
#include "sim/schedule/verify.hpp"
#include "tests/sim/network/networks.hpp"

namespace spillcast {
namespace {

using ::testing::Not;

Situation situation_with(const std::string& model, std::vector<KeyValue> settings) {
  settings.insert(settings.begin(),
                  {{"model.name", model}, {"machine.gpu", "rtx-3060-12gb"}, {"job.batch", "4"}});
  return situation_of(read_scenario("", settings));
}

TEST(ImageJob, EveryPlacementIsProvedAndSaved) {
  const TemporaryFolder folder;
  for (const std::string& model :
       {std::string("resnet-18"), case_path("unet-dynamo.onnx"), case_path("perceptron-dynamo.onnx")}) {
    for (const std::vector<KeyValue>& plan :
         std::vector<std::vector<KeyValue>>{{},
                                            {{"plan.weights", "{ram = 0.5, disk = 0.5}"}},
                                            {{"plan.weights", "{ram = 1}"}, {"plan.spilled_compute", "cpu"}},
                                            {{"plan.activations", "{ram = 1}"}, {"plan.slice", "3"}}}) {
      const Forecast result = forecast(situation_with(model, plan));
      ASSERT_TRUE(result.fits) << model;
      EXPECT_EQ(verify(result.schedule).value_or(""), "") << model;
      write_schedule(result.schedule, folder.path("s.json"));
      EXPECT_TRUE(*read_schedule(folder.path("s.json")).graph == *result.schedule.graph);
    }
  }
}

TEST(ImageJob, BranchesCrossFromOneGpuToTheNext) {
  for (const char* split : {"layers", "data"}) {
    for (const char* model : {"ssd300-vgg16", "resnet-18"}) {
      const Forecast result =
          forecast(situation_with(model, {{"machine.gpu_count", "2"}, {"plan.split", split}}));
      ASSERT_TRUE(result.fits) << model << split;
      EXPECT_EQ(verify(result.schedule).value_or(""), "") << model << split;
    }
  }
}

TEST(ImageJob, SpilledWeightsTakeTheirTimeOnTheLink) {
  // VGG-16 has 553 MB of weights.
  const Forecast result = forecast(situation_with(
      "vgg-16", {{"job.batch", "1"}, {"plan.weights", "{ram = 1}"}, {"machine.link_h2d", "1 GB/s"}}));
  EXPECT_NEAR(result.total().seconds, 0.553, 0.02);
}

TEST(ImageJob, ReportsSpeakOfSamples) {
  const Prediction prediction =
      predict({.settings = {{"model.name", "small-cnn"}, {"machine.gpu", "t4"}, {"job.batch", "8"}}});
  EXPECT_THAT(prediction.subject, HasSubstr("8 images of 28 x 28"));
  EXPECT_THAT(to_json(prediction), Not(HasSubstr("token")));
  EXPECT_DOUBLE_EQ(prediction.figure("samples_per_s")->value, 8 / prediction.figure("total_s")->value);
  EXPECT_THAT(error_of([] {
                situation_with("small-cnn", {{"job.kind", "generate"}});
              }),
              HasSubstr("cannot generate"));
}

/// 256 filters of 3 x 3 over 64 images of 256 x 56 x 56.
constexpr ConvolutionShape large{ConvolutionPass::forward, 64, 256, 56, 56, 256, 3, 3, 56, 56};

TEST(ConvolutionTime, OnlyWinogradBeatsTheArithmeticPeak) {
  const Gpu gpu = find_gpu("v100-16gb-sxm", "");
  const double at_peak = 2.0 * 64 * 56 * 56 * 256 * 256 * 9 / gpu.fp32_flops;
  EXPECT_LT(kernel_time(gpu, large).seconds, at_peak);
  EXPECT_GT(kernel_time(gpu, large).seconds, at_peak / 4);
  ConvolutionShape dilated = large;
  dilated.dilation = 2;
  EXPECT_GT(kernel_time(gpu, dilated).seconds, at_peak);
}

TEST(ConvolutionTime, Tf32HelpsOnlyFromAmpereOn) {
  ConvolutionShape allowed = large;
  allowed.tf32 = true;
  const Gpu turing = find_gpu("t4", "");
  const Gpu ampere = find_gpu("a100-80gb-sxm", "");
  EXPECT_EQ(kernel_time(turing, allowed).seconds, kernel_time(turing, large).seconds);
  EXPECT_LT(kernel_time(ampere, allowed).seconds, kernel_time(ampere, large).seconds);
}

TEST(ConvolutionTime, ADepthwiseOneIsBoundByMemory) {
  ConvolutionShape depthwise = large;
  depthwise.groups = 256;
  const Gpu gpu = find_gpu("rtx-3090", "");
  const double streaming = 2.0 * 64 * 256 * 56 * 56 * 4 / gpu.memory_bytes_per_s;
  EXPECT_GT(kernel_time(gpu, depthwise).seconds, streaming);
  EXPECT_LT(kernel_time(gpu, depthwise).seconds, 1.5 * streaming);
}

}  // namespace
}  // namespace spillcast
