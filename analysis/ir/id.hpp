// Ids of distinct types, and the tables that they index. Passing one kind of id for another does not compile, and
// reading a table at `none`, or past its end, breaks an invariant.
#pragma once

#include <llvm/ADT/DenseMapInfo.h>
#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/Support/TypeName.h>

#include <compare>
#include <concepts>
#include <cstdint>
#include <vector>

#include "frontend/basic/invariant.hpp"

namespace sluice::analysis {

/// A plain position or count, for numberings that stay within one module.
using Index = std::uint32_t;

template <class Container>
Index size_of(const Container& container) {
  return static_cast<Index>(container.size());
}

/// Stands for a missing id of any kind, or a missing index. It is greater than all others.
inline constexpr struct None {
  constexpr operator Index() const { return ~Index{0}; }  // NOLINT(google-explicit-constructor)
} none;

/// An id reads as its number, but a number becomes an id only by an explicit conversion.
template <class Tag>
class Id {
 public:
  constexpr Id() = default;
  constexpr Id(None missing) : index_(missing) {}  // NOLINT(google-explicit-constructor)
  constexpr explicit Id(std::integral auto index) : index_(static_cast<Index>(index)) {}

  constexpr operator Index() const { return index_; }  // NOLINT(google-explicit-constructor)

  constexpr Id& operator++() { return *this = *this + 1; }
  friend constexpr Id operator+(Id id, std::integral auto steps) { return Id(id.index_ + static_cast<Index>(steps)); }
  friend constexpr Id operator-(Id id, std::integral auto steps) { return Id(id.index_ - static_cast<Index>(steps)); }
  friend constexpr auto operator<=>(Id, Id) = default;
  friend constexpr Index format_as(Id id) { return id.index_; }
  friend llvm::hash_code hash_value(Id id) { return llvm::hash_value(id.index_); }

 private:
  Index index_ = 0;
};

// Without these, ids of two kinds would be compared or added as numbers.
template <class Left, class Right>
  requires(!std::same_as<Left, Right>)
bool operator==(Id<Left>, Id<Right>) = delete;
template <class Left, class Right>
  requires(!std::same_as<Left, Right>)
std::strong_ordering operator<=>(Id<Left>, Id<Right>) = delete;
template <class Left, class Right>
Index operator+(Id<Left>, Id<Right>) = delete;
template <class Left, class Right>
  requires(!std::same_as<Left, Right>)
Index operator-(Id<Left>, Id<Right>) = delete;

/// The ids from `begin` up to `end`.
template <class Tag>
auto ids_between(Id<Tag> begin, Id<Tag> end) {
  SLUICE_CHECK(begin <= end);
  return llvm::map_range(llvm::seq<Index>(begin, end), [](Index index) { return Id<Tag>(index); });
}

/// A vector that only one kind of id can index.
template <class Key, class Value>
class Table : public std::vector<Value> {
  using Vector = std::vector<Value>;

 public:
  using Vector::Vector;

  Vector::reference operator[](Key id) {
    if (id >= end_id()) fail_at(id);
    return Vector::operator[](id);
  }
  Vector::const_reference operator[](Key id) const {
    if (id >= end_id()) fail_at(id);
    return Vector::operator[](id);
  }

  Key add(Value value) {
    this->push_back(std::move(value));
    return end_id() - 1;
  }

  /// The id that the next entry will get.
  Key end_id() const { return Key(this->size()); }
  /// These two leave out entries that are added during the loop.
  auto ids() const { return ids_from(Key(0)); }
  auto ids_from(Key first) const { return ids_between(first, end_id()); }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] void fail_at(Key id) const {
    frontend::break_invariant(llvm::Twine(llvm::getTypeName<Key>()) + " " + llvm::Twine(Index{id}) +
                              " is outside a table of " + llvm::Twine(this->size()));
  }
};

}  // namespace sluice::analysis

template <class Tag>
struct llvm::DenseMapInfo<sluice::analysis::Id<Tag>> {
  using Key = sluice::analysis::Id<Tag>;
  using Number = DenseMapInfo<sluice::analysis::Index>;

  // NOLINTBEGIN(readability-identifier-naming): LLVM's names
  static Key getEmptyKey() { return Key(Number::getEmptyKey()); }
  static Key getTombstoneKey() { return Key(Number::getTombstoneKey()); }
  static unsigned getHashValue(Key id) { return Number::getHashValue(id); }
  static bool isEqual(Key left, Key right) { return left == right; }
  // NOLINTEND(readability-identifier-naming)
};
