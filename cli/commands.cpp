#include "cli/command.hpp"

namespace spillcast {

// Each is defined in the file of its name.
Command predict_command();
Command plan_command();
Command sweep_command();
Command list_gpus_command();
Command run_command();
Command calibrate_command();
Command record_command();
Command profile_command();
Command replay_command();
Command validate_command();
Command compare_command();
Command view_command();
Command model_command();
Command list_models_command();

std::vector<Command> all_commands() {
  return {
      predict_command(),
      plan_command(),
      sweep_command(),
      run_command(),
      calibrate_command(),
      record_command(),
      profile_command(),
      replay_command(),
      compare_command(),
      view_command(),
      validate_command(),
      model_command(),
      {"list", "Show the catalogue", "spillcast list gpus"},
      list_models_command(),
      list_gpus_command(),
  };
}

}  // namespace spillcast
