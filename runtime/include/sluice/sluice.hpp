// The names that every Sluice file sees without an include.
#ifndef SLUICE_SLUICE_HPP
#define SLUICE_SLUICE_HPP

#include <stdexcept>
#include <string_view>
#include <type_traits>

namespace sluice {

/// A stream rule was broken in a way that only shows while the program runs.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What a statement throws when the token of its `[[sluice::stop(token)]]` is requested.
class Stopped : public Error {
 public:
  Stopped() : Error("the parallel statement was stopped") {}
};

/// Which instance of its stage the calling filter is, from 0.
int replica_index() noexcept;

/// How many instances the calling filter's stage has.
int replica_count() noexcept;

/// Whether nobody wants the calling filter's output any more.
bool cancelled() noexcept;

// For a type that brings its own way to another rank. See <sluice/serialiser.hpp>.
template <class T>
struct Serialiser;
class Writer;
class Reader;

namespace detail {

class Knob;
class TeleportState;

/// A counted reference to the state that all copies of one teleport share.
class TeleportHandle {
 public:
  TeleportHandle();
  TeleportHandle(const TeleportHandle& other) noexcept;
  TeleportHandle& operator=(const TeleportHandle& other) noexcept;
  ~TeleportHandle();

  TeleportState& state() const noexcept { return *state_; }

 private:
  TeleportState* state_;
};

/// Throws Error. It is compiled with the runtime, so programs built with -fno-exceptions can call it.
[[noreturn]] void throw_error(const char* message, int error_number = 0);

inline void require(bool condition, const char* message) {
  if (!condition) throw_error(message);
}

/// Keeps a source from reading ahead of a filter that can leave early, which would lose what was read.
class Lockstep {
 public:
  /// Call it before each read. Returns false if the source is cancelled.
  bool next_is_wanted() { return !is_needed_ || await_demand(); }

 private:
  bool await_demand();

  bool is_needed_ = true;
};

/// The pipe, socket or terminal behind a stream, on which a read can wait for ever.
class InputDevice {
 public:
  enum class Result : unsigned char { line, end, error, cancelled };

  /// Takes a std::streambuf, or null.
  explicit InputDevice(void* buffer) noexcept;

  bool is_closed() const noexcept { return is_closed_; }
  bool can_wait() const noexcept { return descriptor_ >= 0; }
  /// Appends to a std::string up to the next newline, which it takes too. Its waits end if the filter is cancelled.
  Result read_line(void* line) const;
  /// The same until the string has `size` bytes, which counts as a line.
  Result read_block(void* block, std::size_t size) const;

 private:
  std::string_view buffered() const noexcept;
  void skip(std::size_t count) const;
  bool await_input() const;
  template <class Length>
  Result read(void* text, Length length_in) const;

  void* buffer_;
  int descriptor_ = -1;
  void* c_stream_ = nullptr;  // the FILE through which the buffer reads, if it does
  bool is_closed_ = false;
};

}  // namespace detail

/// A parameter of the program's own, which the tuner varies. Objects of one name are one parameter.
///
/// Its value holds still during an action, a prologue, an epilogue and the body of a source or task. Outside
/// filters it changes only when the thread has run a parallel statement.
class Tunable {
 public:
  /// Throws Error unless least <= start <= most and step >= 1.
  Tunable(std::string_view name, int start, int least, int most, int step = 1);

  /// Pure as far as a caller can tell, so that a loop may read it once: it holds still for an action.
  [[gnu::pure]] int value() const noexcept;
  operator int() const noexcept { return value(); }  // NOLINT(google-explicit-constructor): it reads as an int

 private:
  detail::Knob* knob_;
  int least_;
  int most_;
};

/// A second way into a filter's input. Copies name the same teleport.
template <class T>
class teleport {  // NOLINT(readability-identifier-naming): a word of the language
  static_assert(std::is_object_v<T>, "a teleport carries objects, not references or void");

 public:
  using element_type = T;

  const detail::TeleportHandle& handle() const noexcept { return handle_; }

 private:
  detail::TeleportHandle handle_;
};

}  // namespace sluice

#endif
