#include "api/profile.hpp"

#include "cli/command.hpp"
#include "cli/text/profile_text.hpp"

namespace spillcast {
namespace {

int run_profile(const Arguments& arguments) {
  ProfileOptions options{.recorded_on = arguments.value("--recorded-on")};
  options.top = arguments.count("--top", 0).value_or(options.top);
  const std::string path = arguments.value("TRACE");
  ProgressBar bar;
  const TraceProfile profile = profile_file(path, options, [&](double share) {
    bar.show(share, "Reading the trace");
    return true;
  });
  bar.clear();
  print(arguments.json() ? to_json(profile) + '\n'
                         : profile_text(profile, path, options.top, standard_output()));
  return 0;
}

}  // namespace

Command profile_command() {
  return {"profile",
          "Say where a trace's time went, and what to change",
          "spillcast profile trace.json.gz",
          {{"TRACE", "", "A PyTorch, Nsight Systems (SQLite) or Chrome trace, or a folder of ranks", true},
           {"--top", "N", "Rows in each list of names (default 10)"},
           {"--recorded-on", "GPU", "The GPU that ran it, where the trace does not say"}},
          run_profile};
}

}  // namespace spillcast
