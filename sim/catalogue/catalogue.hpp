#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spillcast {

struct CatalogueText {
  /// For messages: the file's path, or "built-in gpus.csv".
  std::string source;
  std::string text;
};

/// The built-in data file of that name, then the user's own if there is one in $SPILLCAST_CATALOGUE
/// (default: $XDG_CONFIG_HOME/spillcast). Later entries override earlier ones.
std::vector<CatalogueText> read_catalogue(std::string_view file_name);

/// The names of the built-in data files that end in `ending`, then those of the user's own.
std::vector<std::string> catalogue_files_ending(std::string_view ending);

/// Where the user's own catalogue files lie. It need not exist.
std::string user_catalogue_folder();

}  // namespace spillcast
