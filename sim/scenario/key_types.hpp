#pragma once

#include <cstdint>
#include <string>

#include "base/field.hpp"
#include "sim/model/model_choice.hpp"
#include "sim/scenario/engine_spec.hpp"
#include "sim/scenario/plan.hpp"

/// The types of a scenario's values. Each reads a document's value or a flag's text, and writes it back.
namespace spillcast::key_types {

/// Text, or a number as text: `gpu = 4090` needs no quotes.
std::string text_of(const Field& field);
/// A number, or text that spells one.
Value number_of(const Field& field);
/// `{gpu = 0.2, ram = 0.8}` or `["a", "b"]`, written as TOML or JSON.
Value parse_inline(const Field& field);
/// The shares in any of their spellings as a table, with tiers in lower case.
Value share_table(const Field& field);

struct Name {
  static TypedName read(const Field& field);
  static Value write(const TypedName& name);
};

/// A name, or a list of them.
struct NamePerGpu {
  static std::vector<TypedName> read(const Field& field);
  static Value write(const std::optional<TypedName>& first, const std::vector<TypedName>& others);
};

/// Text that may be empty, or a list of words.
struct CommandLine : Name {
  static TypedName read(const Field& field);
};

/// An object, text that spells one, or the name of a file that holds one.
struct Config {
  static EngineConfig read(const Field& field);
  static Value write(const EngineConfig& config) { return config.value; }
};

struct Date {
  static Month read(const Field& field);
  static Value write(const Month& date);
};

struct Size {
  static Bytes read(const Field& field);
  static Value write(Bytes bytes);
};

struct PositiveSize : Size {
  static Bytes read(const Field& field);
};

/// GB means GiB.
struct MemorySize : Size {
  static Bytes read(const Field& field);
};

struct Rate {
  static double read(const Field& field);
  static Value write(double bytes_per_s);
};

struct Clock {
  static double read(const Field& field);
  static Value write(double hertz);
};

struct Price {
  static double read(const Field& field);
  static Value write(double price) { return price; }
};

template <std::int64_t lowest, std::int64_t highest>
struct Count {
  static std::int64_t read(const Field& field) {
    return Field(number_of(field), field.where()).integer(lowest, highest);
  }
  static Value write(std::int64_t count) { return count; }
};

template <class Enum>
struct Choice {
  static Enum read(const Field& field) { return parse_name<Enum>(text_of(field), field.where()); }
  static Value write(Enum value) { return name_of(value); }
};

struct TierShares {
  /// "auto" gives none, so that a flag can undo a file's shares.
  static std::optional<Shares> read(const Field& field);
  static Value write(const Shares& shares);
};

}  // namespace spillcast::key_types
