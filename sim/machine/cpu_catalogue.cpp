#include "sim/machine/cpu_catalogue.hpp"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <vector>

#include "base/csv.hpp"
#include "base/digits.hpp"
#include "sim/catalogue/catalogue_table.hpp"
#include "sim/machine/ram.hpp"

namespace spillcast {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t longest_cpu_name = 200;
/// An efficiency core has half the vector width, at about four fifths of the clock.
constexpr double small_core_share = 0.4;

/// What follows the model says nothing of it: "@ 2.00GHz", "with Radeon Graphics".
std::string plain_cpu_text(std::string_view name) {
  std::string text = lower_case(name.substr(0, longest_cpu_name));
  for (const char* tail : {"@", " with ", " w/"}) text.resize(std::min(text.size(), text.find(tail)));
  // So do "16-Core", "Six-Core" and "13th Gen".
  for (const char* unit : {"-core ", "-cores", "th gen "}) {
    const std::size_t end = (text + ' ').find(unit);
    if (end == std::string::npos) continue;
    const std::size_t start = text.rfind(' ', end) + 1;
    if (end - start <= std::strlen("sixteen") && !text.substr(start).starts_with("intel")) {
      text.erase(start, end - start + std::strlen(unit));
    }
  }
  std::string plain;
  int brackets = 0;
  for (const char letter : text) {
    brackets += letter == '(' ? 1 : 0;
    // "ryzen9" and "2696v3" are two words each.
    const bool splits =
        (plain.ends_with("ryzen") && is_digit(letter)) ||
        (letter == 'v' && plain.size() >= 4 && std::all_of(plain.end() - 4, plain.end(), is_digit));
    if (splits) plain += ' ';
    plain += brackets == 0 && std::isalnum(static_cast<unsigned char>(letter)) != 0 ? letter : ' ';
    brackets -= letter == ')' && brackets > 0 ? 1 : 0;
  }
  return plain;
}

/// The words that tell one CPU from another.
Words cpu_words(std::string_view name) {
  constexpr auto fillers =
      name_list("", "amd", "intel", "nvidia", "arm", "aws", "cpu", "processor", "pro", "core", "es");
  const std::string plain = plain_cpu_text(name);
  Words words;
  for (const std::string_view word : split(plain, ' ')) {
    if (std::ranges::count(fillers, word) == 0) words.emplace_back(word);
  }
  // The count of sockets: "2x", "2 x", "2×".
  if (words.size() > 1 && is_digit(words[0][0]) && (words[0].size() == 1 || words[0].substr(1) == "x")) {
    words.erase(words.begin(), words.begin() + (words[1] == "x" ? 2 : 1));
  }
  return words;
}

/// Words may be left out, but not the model's number, which comes last or before a version such as "v3".
bool could_mean_cpu(const Words& typed, const Words& listed) {
  const auto is_typed = [&](const std::string& word) { return std::ranges::count(typed, word) > 0; };
  const auto is_listed = [&](const std::string& word) { return std::ranges::count(listed, word) > 0; };
  if (listed.empty() || !is_typed(listed.back()) || !std::ranges::all_of(typed, is_listed)) return false;
  const bool versioned = listed.size() > 1 && listed.back().size() == 2 && listed.back()[0] == 'v';
  return !versioned || is_typed(listed[listed.size() - 2]);
}

std::optional<double> optional_gigabytes(const CsvRow& row, std::string_view column) {
  if (row.find(column).empty()) return {};
  return 1e9 * row.number_within(column, 1, 1e5);
}

CpuSheet read_cpu(const CsvRow& row) {
  const auto count = [&](std::string_view column, int lowest, int highest) {
    return static_cast<int>(row.integer(column, lowest, highest));
  };
  CpuSheet cpu{.name = std::string(row.text("name")), .cores = count("cores", 1, 1024)};
  cpu.small_cores = row.find("small_cores").empty() ? 0 : count("small_cores", 0, cpu.cores);
  cpu.isa = parse_name<Isa>(row.text("isa"), row.where("isa"));
  cpu.vector_bits = row.find("vector_bits").empty() ? 512 : count("vector_bits", 64, 512);
  cpu.clock_hz = 1e9 * row.number_within("clock_ghz", 0.1, 20);
  cpu.ram_channels = count("ram_channels", 1, 64);
  cpu.ram_kind = parse_ram_kind(row.text("ram_kind"), row.where("ram_kind")).name;
  cpu.read_limit_bytes_per_s = optional_gigabytes(row, "read_limit_gb_per_s");
  cpu.copy_bytes_per_s = optional_gigabytes(row, "copy_gb_per_s");
  return cpu;
}

std::optional<CpuSheet> only_match(const Words& typed) {
  const CatalogueTable table("cpus.csv", {"name", "cores", "isa", "clock_ghz", "ram_channels", "ram_kind"});
  std::vector<const CsvRow*> matches;
  for (const CsvRow* row : table.rows()) {
    // Taking every name apart would be slow.
    if (lower_case(row->text("name")).find(typed.back()) == std::string::npos) continue;
    const Words listed = cpu_words(row->text("name"));
    if (listed == typed) return read_cpu(*row);
    if (could_mean_cpu(typed, listed)) matches.push_back(row);
  }
  if (matches.size() != 1) return {};
  return read_cpu(*matches.front());
}

}  // namespace

double CpuSheet::vector_share(Isa used) const {
  const double nominal_bits = used == Isa::neon ? 128 : used == Isa::avx2 ? 256 : 512;
  return std::min(1.0, vector_bits / nominal_bits) * (cores - small_cores * (1 - small_core_share)) / cores;
}

std::optional<CpuSheet> find_cpu(std::string_view name) {
  Words typed = cpu_words(name);
  if (typed.empty()) return {};
  if (std::optional<CpuSheet> cpu = only_match(typed)) return cpu;
  // Intel's F lacks only the graphics, and an EPYC's P only the link to a second socket.
  std::string& model = typed.back();
  const bool is_epyc = std::ranges::count(typed, "epyc") > 0;
  if (model.size() < 4 || model.back() != (is_epyc ? 'p' : 'f')) return {};
  model.pop_back();
  return only_match(typed);
}

}  // namespace spillcast
