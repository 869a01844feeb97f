// The element type, which counts its objects, and the place where sinks and tasks record what they see.
#ifndef SLUICE_TEST_PROPERTY_ITEM_HPP
#define SLUICE_TEST_PROPERTY_ITEM_HPP

#include <memory>
#include <vector>

#include "behaviour.hpp"

namespace property {

class Item {
 public:
  explicit Item(Value value) noexcept;
  Item(const Item& other) noexcept;
  Item(Item&& other) noexcept;
  Item& operator=(const Item&) = delete;
  Item& operator=(Item&&) = delete;
  ~Item();

  Value value() const noexcept;
  int key() const noexcept { return key_of(value()); }

  /// Constructions less destructions.
  static long alive() noexcept;

  /// How often an item was used after its move or destruction, or was copied as bytes.
  static long misuses() noexcept;

 private:
  const Item* self_ = this;
  Value value_;
  bool is_moved_ = false;
};

class Log {
 public:
  Log();
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log();

  void record(Value id, Value value);

  /// Takes no lock, as all that filters wrote must be visible after their statement.
  const std::vector<Value>& recorded(Value id) const;

 private:
  struct Records;
  std::unique_ptr<Records> records_;
};

/// Lets the other filters get ahead, if the behaviour says so.
void pause_at(const Behaviour& does, Value element);

}  // namespace property

#endif
