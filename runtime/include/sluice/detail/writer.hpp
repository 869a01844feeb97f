// The two ends of a message to another rank. The runtime derives from them, and wire.hpp has what each type does.
#ifndef SLUICE_DETAIL_WRITER_HPP
#define SLUICE_DETAIL_WRITER_HPP

#include <sluice/sluice.hpp>

#include <cstddef>

namespace sluice {

namespace detail {

template <class T>
void write_value(Writer& out, const T& value);
template <class T>
T read_value(Reader& in);

/// Calls `run`, on a fresh stack if half of this one is used. Throws Error if that would be one too many.
void descend(void (*run)(void* context), void* context);

/// From this size on, an array is sent from where it lies.
inline constexpr std::size_t least_lent_bytes = 32768;

}  // namespace detail

class Writer {
 public:
  Writer() = default;
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  /// Takes any value that a remote filter could.
  template <class T>
  void write(const T& value) {
    detail::write_value<std::remove_cv_t<T>>(*this, value);
  }

  void write_bytes(const void* data, std::size_t size) {
    if (size >= detail::least_lent_bytes || size >= static_cast<std::size_t>(end_ - next_))
      return write_more(static_cast<const char*>(data), size, own_serialisers_ == 0);
    if (size > 0) __builtin_memcpy(next_, data, size);
    next_ += size;
  }

 protected:
  ~Writer() = default;

  /// If the bytes `stay`, they do so until all that is written has been sent.
  virtual void write_more(const char* data, std::size_t size, bool stay) = 0;

  char* next_ = nullptr;
  char* end_ = nullptr;
  int own_serialisers_ = 0;  // that are running, and may write their temporaries

 private:
  template <class T>
  friend void detail::write_value(Writer& out, const T& value);
};

/// Gives what a Writer took, in the same order.
class Reader {
 public:
  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  template <class T>
  std::remove_cv_t<T> read() {
    return detail::read_value<std::remove_cv_t<T>>(*this);
  }

  void read_bytes(void* data, std::size_t size) {
    if (size > static_cast<std::size_t>(end_ - next_)) return read_more(static_cast<char*>(data), size);
    if (size > 0) __builtin_memcpy(data, next_, size);
    next_ += size;
  }

 protected:
  ~Reader() = default;

  virtual void read_more(char* data, std::size_t size) = 0;

  const char* next_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace sluice

#endif
