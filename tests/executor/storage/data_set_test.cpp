#include "executor/samples/data_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

Graph reading(ImageShape image, std::int64_t classes = 3) {
  return {.tensors = {{.columns = std::int64_t{image.channels} * image.height * image.width, .image = image},
                      {.columns = classes}},
          .input = 0,
          .logits = 1};
}

std::vector<float> counting(std::size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

std::string npy(const std::string& type, const std::string& shape, const std::string& bytes) {
  return std::string("\x93NUMPY\x02\0\x74\0\0\0", 12) +
         fmt::format("{:115}\n",
                     fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", type, shape)) +
         bytes;
}

TEST(DataSet, ReadsEachLayoutThatNumPyWroteAsChannelsFirst) {
  std::vector<float> expected = counting(120);
  std::rotate(expected.begin(), expected.begin() + 60, expected.end());
  expected.insert(expected.end(), 60, 0);
  std::copy_n(expected.begin(), 60, expected.begin() + 120);
  for (const std::string form : {"fortran", "nhwc", "fortran_nhwc", "flat"}) {
    DataSet data({source_path("tests/data/oracles/training/counting_" + form + ".npy")}, reading({3, 4, 5}),
                 0);
    std::vector<float> values(180);
    data.read(1, 3, values.data(), nullptr);
    EXPECT_EQ(values, expected) << form;
  }
}

TEST(DataSet, ShufflesEachEpochAnewAndKeepsLabelsWithTheirSamples) {
  const TemporaryFolder folder;
  constexpr int size = 1500;
  write_npy(folder.path("x"), counting(size), size);
  DataSet data({folder.path("x"), folder.path("x"), true}, reading({1, 1, 1}, size), 7);
  std::vector<std::vector<float>> epochs(2, std::vector<float>(size));
  std::vector<std::int32_t> labels(size);
  for (const std::int64_t epoch : {0, 1}) {
    data.read(epoch * size, size, epochs[epoch].data(), labels.data());
    EXPECT_EQ(std::vector<float>(labels.begin(), labels.end()), epochs[epoch]);
    // A random half has a mean within a few times 11 of the whole's.
    EXPECT_NEAR(std::accumulate(labels.begin(), labels.begin() + size / 2, 0.0) / 750, 750, 60);
  }
  EXPECT_NE(epochs[0], epochs[1]);
  std::ranges::sort(epochs[1]);
  EXPECT_EQ(epochs[1], counting(size));
}

TEST(DataSet, TakesOneHotLabelsAndWarnsOfSortedOnes) {
  const TemporaryFolder folder;
  std::string rows;
  for (int row = 0; row < 20; ++row) rows += row < 10 ? std::string("\0\1\0", 3) : std::string("\0\0\1", 3);
  DataSet data({folder.write("x", npy("'|u1'", "(20,)", std::string(20, 'a'))),
                folder.write("y", npy("'|b1'", "(20, 3)", rows))},
               reading({1, 1, 1}), 0);
  Status status;
  EXPECT_THAT(data.check_labels(4, status), testing::ElementsAre(HasSubstr("--shuffle")));
  std::vector<float> values(2);
  std::vector<std::int32_t> labels(2);
  data.read(9, 2, values.data(), labels.data());
  EXPECT_EQ(labels, (std::vector{1, 2}));
}

TEST(DataSet, RefusesFilesThatDoNotSuitTheModelOrEachOther) {
  const TemporaryFolder folder;
  const std::string x = npy("'|u1'", "(2, 2, 2)", "abcdefgh");
  const std::string y = npy("'|i1'", "(2,)", "\1\2");
  const std::vector<std::array<std::string, 3>> cases{
      {x, npy("'|i1'", "(3,)", "\1\1\1"), "it has 3 labels, but"},
      {x, npy("'|i1'", "(2,)", "\1\3"), "row 1: the label 3 is none of the model's 3 classes"},
      {x, npy("'|i1'", "(2, 1)", "\xff\1"), "row 0: the label -1"},
      {x, npy("'>f2'", "(2,)", std::string("\x38\0\0\0", 4)), "the label 0.5"},
      {x, npy("'|i1'", "(2, 2)", "\1\1\1\1"), "tells 3 classes apart"},
      {x, npy("'|i1'", "(2, 3)", "\1\1\1\1\1\1"), "not a single 1"},
      {x, npy("'<U1'", "(2,)", "abcdefgh"), "it holds text"},
      {npy("'|u1'", "(2, 3, 3)", std::string(18, 'a')), y, "--set job.image=3"},
      {x.substr(0, x.size() - 1), y, "cut short"},
      {npy("'<f4'", "(9000000000000, 9000000000000)", ""), y, "cut short"},
      {npy("'<f4'", "(0, 4)", ""), y, "no samples"},
      {npy("'|O'", "(2,)", "ab"), y, "pickled"},
      {npy("[('a', '<f4')]", "(2,)", "abcdefgh"), y, "named fields"},
      {npy("'<f4'", "(2, x)", ""), y, "damaged"},
      {"PK\3\4 and so on", y, "zip archive"},
      {"", y, "not a .npy file"}};
  for (const auto& files : cases) {
    Status status;
    EXPECT_THAT(error_of([&] {
                  DataSet({folder.write("x", files[0]), folder.write("y", files[1])}, reading({1, 2, 2}), 0)
                      .check_labels(1, status);
                }),
                HasSubstr(files[2]));
  }
}

}  // namespace
}  // namespace spillcast
