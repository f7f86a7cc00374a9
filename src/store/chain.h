// A unit's journal is a chain of entries. Redis proposes the next one; MySQL decides.
#pragma once

#include <bit>
#include <stdexcept>

#include "domain/tx/tx.h"

namespace inventoryd {

// After either, a write's outcome is unknown.
struct RedisError : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct MysqlError : std::runtime_error {
  using std::runtime_error::runtime_error;
};
inline constexpr std::string_view kMysqlDown = "MySQL is unreachable or takes no writes";
// Waiting or retrying will not cure it; its text is for the operator.
struct SetupError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Numbers repeat after Redis loses entries; the random id tells the two apart.
struct Position {
  int64_t number = 0;
  int64_t id = 0;
  bool operator==(const Position&) const = default;
};

struct JournalEntry {
  Position at;
  int64_t previous_id = 0;
  int weight = 0;
  std::string payload;
};

struct Head {
  Position last;
  Position epoch;  // The open entry.
  bool sealed = true;
  int units = 1;
  int64_t generation = 0;
  int64_t term = 0;  // Rises with each new primary, which may lack what was only visible before.
  int64_t checkpoint = 0;  // The last entry that is in the tables.
  int64_t unflushed = 0;   // The weight of those after it.

  Scope ScopeOf(int unit) const { return {unit, units, generation}; }
  bool IsOpenIn(const Position& other_epoch) const { return !sealed && epoch == other_epoch; }
};

// Keeps a database's Redis keys apart from any other's. It can change with the term. Thread-safe.
using StoreId = std::function<std::string()>;

// Random, above zero.
int64_t NewId();

template <class Number>
void AppendRaw(std::string& bytes, Number number) {
  static_assert(std::endian::native == std::endian::little, "stored numbers are little-endian");
  bytes.append(std::bit_cast<std::array<char, sizeof number>>(number).data(), sizeof number);
}

// Compressed, with a checksum.
std::string PackEntry(const stored::Entry& entry);
// False if the payload is damaged, or has what this release does not understand.
bool UnpackMessage(std::string_view payload, Message& entry);
bool UnpackEntry(std::string_view payload, stored::Entry* entry);

// Stored bytes carry a checksum, since damaged protobuf may still parse.
void AppendChecksum(std::string& bytes);
std::optional<std::string_view> WithoutChecksum(std::string_view bytes);

}  // namespace inventoryd
