// Sums a file of floats, of any size, in 8 MiB of memory:  stream_file FILE [TRACE]

#include <cstdio>
#include <exception>
#include <spillcast/spillcast.hpp>

int main(int argc, char** argv) try {
  if (argc < 2) {
    std::fputs("usage: stream_file FILE [TRACE]\n", stderr);
    return 2;
  }
  const spillcast::StreamOptions options{.budget = 8 << 20, .record_bytes = sizeof(float), .prefetch = 2};

  double sum = 0;
  const auto add = [&sum](const spillcast::Chunk& chunk) {
    const auto* values = reinterpret_cast<const float*>(chunk.data);
    for (std::size_t index = 0; index < chunk.bytes / sizeof(float); ++index) sum += values[index];
  };

  const double kernel_bytes_per_s = 4e9;  // a float each nanosecond
  const spillcast::StreamTiming predicted = spillcast::predict_stream(argv[1], options, kernel_bytes_per_s);
  const spillcast::StreamTiming measured = spillcast::stream_file(argv[1], options, add);

  std::printf("sum %.1f\npredicted %.3f s, measured %.3f s\n", sum, predicted.seconds, measured.seconds);
  for (const spillcast::Cause& cause : spillcast::compare(predicted.trace, measured.trace).causes) {
    std::printf("%+.3f s  %s\n", cause.seconds, cause.description.c_str());
  }
  if (argc > 2) spillcast::write_trace(measured.trace, argv[2]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
