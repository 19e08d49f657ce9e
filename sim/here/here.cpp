#include "sim/here/here.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <filesystem>

#include "base/files.hpp"

namespace spillcast {
namespace {

/// A link slows down while its GPU is idle, so the generation asked for is the highest that both ends have. A
/// driver in trouble can leave the program hanging.
constexpr const char* gpu_query =
    "timeout 10 nvidia-smi "
    "--query-gpu=name,memory.total,memory.used,pcie.link.gen.max,pcie.link.width.current "
    "--format=csv,noheader,nounits 2>/dev/null </dev/null";

std::string list_gpus() {
  FILE* pipe = ::popen(gpu_query, "r");  // NOLINT(cert-env33-c): the command is a constant
  if (pipe == nullptr) return {};
  std::array<char, 8192> text{};
  const std::size_t count = std::fread(text.data(), 1, text.size(), pipe);
  return ::pclose(pipe) == 0 ? std::string(text.data(), count) : "";
}

}  // namespace

std::string System::read(const std::string& path) const {
  try {
    return std::string(trim(read_file(root + path, 16 * mib)));
  } catch (const Error&) {
    return {};  // kernels, containers and permissions differ in what they show
  }
}

std::vector<std::string> System::names_in(const std::string& folder) const {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(root + folder, ignored)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

System this_system() {
  std::error_code ignored;
  return {"", std::filesystem::current_path(ignored), list_gpus()};
}

void Detection::add(const std::string& name, const std::string& value, const std::string& part) {
  settings.push_back({"machine." + name, value, "--here, machine." + name, {"machine." + name}});
  if (!part.empty()) settings.back().yields_to.push_back("machine." + part);
}

Detection detect_machine(const System& system) {
  Detection found;
  detect_gpus(system, found);
  detect_host(system, found);
  return found;
}

std::string value_in(std::string_view text, std::string_view key, char separator) {
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t end = line.find(separator);
    if (end != std::string_view::npos && trim(line.substr(0, end)) == key) {
      return std::string(trim(line.substr(end + 1)));
    }
  }
  return {};
}

double leading_number(std::string_view text) {
  text = trim(text);
  double number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number > 0 && number < static_cast<double>(max_bytes) ? number : 0;
}

}  // namespace spillcast
