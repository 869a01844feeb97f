// What one filter computes. The filters and the model share this arithmetic, and nothing else.
#ifndef SLUICE_TEST_PROPERTY_BEHAVIOUR_HPP
#define SLUICE_TEST_PROPERTY_BEHAVIOUR_HPP

#include <compare>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace property {

using Value = std::uint32_t;

constexpr Value mix(Value left, Value right) {
  std::uint64_t bits = ((std::uint64_t{left} << 32U) | right) + 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return static_cast<Value>(bits >> 32U);
}

/// The key of keyed splits. It can be negative.
constexpr int key_of(Value value) { return static_cast<int>(value % 23) - 11; }

/// The exception that filters throw.
struct Fault {
  Value thrower = 0;
  Value element = 0;  // 0 outside an action; in an expectation, 0 stands for any

  auto operator<=>(const Fault&) const = default;
};

#ifdef PROPERTY_REMOTE
// Only a standard exception keeps its type on the way from another rank.
using Thrown = std::range_error;
inline Thrown to_thrown(Fault fault) {
  return Thrown(std::to_string((std::uint64_t{fault.thrower} << 32U) | fault.element));
}
inline Fault to_fault(const Thrown& thrown) {
  const std::uint64_t bits = std::stoull(thrown.what());
  return {static_cast<Value>(bits >> 32U), static_cast<Value>(bits)};
}
#else
using Thrown = Fault;
inline Thrown to_thrown(Fault fault) { return fault; }
inline Fault to_fault(const Thrown& thrown) { return thrown; }
#endif

enum class Rate : std::uint8_t { one, sparse, varied, bursty };
enum class Exit : std::uint8_t { none, by_break, by_return, by_throw };
enum class Phase : std::uint8_t { prologue, action, epilogue };

struct Behaviour {
  Value id = 0;  // grows along the stream; copies of a filter that must be interchangeable share it
  Value salt = 0;
  Rate rate = Rate::one;
  Value length = 0;  // of a source or task
  bool is_endless = false;
  bool shares_range = false;  // the instances of a source divide its elements among them
  Value prologue_pushes = 0;
  Value epilogue_pushes = 0;
  bool is_stateful = false;
  bool is_slow = false;
  Exit exit = Exit::none;
  Phase exit_phase = Phase::action;
  Value exit_period = 1;  // one element in so many triggers the exit, after its pushes

  Value hash(Value value, Value purpose) const { return mix(value, mix(mix(id, salt), purpose)); }

  /// The value of the push numbered `index` among those that stem from `cause`.
  Value output(Value cause, Value index = 0) const { return hash(mix(cause, index), 0); }

  Value pushes(Value cause) const {
    const Value dice = hash(cause, 1);
    switch (rate) {
      case Rate::sparse: return dice % 3 == 0 ? 1 : 0;
      case Rate::varied: return dice % 4;
      case Rate::bursty: return dice % 61 == 0 ? dice % 1500 : dice % 2;
      default: return 1;
    }
  }

  /// The cause of an action's pushes. A stateful filter keeps it as its next state.
  Value absorb(Value state, Value element) const { return is_stateful ? mix(state, element) : element; }

  bool exits_in(Phase phase) const { return exit != Exit::none && exit_phase == phase; }
  bool exits_at(Value element) const { return exits_in(Phase::action) && hash(element, 2) % exit_period == 0; }
  bool teleports(Value element) const { return hash(element, 3) % 2 == 0; }
  bool expands(Value element) const { return hash(element, 4) % 16 == 0; }
  bool pauses(Value element) const { return is_slow && hash(element, 5) % 64 == 0; }

  void throw_if_faulty(Value element = 0) const {
    if (exit == Exit::by_throw)
      throw to_thrown({id, element});  // NOLINT(hicpp-exception-baseclass): any type must pass
  }
};

}  // namespace property

#endif
