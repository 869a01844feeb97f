// Lets a source wait on a quiet pipe or terminal in a way that its cancellation can end. C++ has no call that tells
// whether a stream's next read would block, so this asks the file descriptor behind the stream. How to find that, and
// the bytes that are buffered on the way, differs between the standard libraries.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sluice/sluice.hpp>
#include <sluice/stop_token.hpp>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <stop_token>
#include <tuple>
#include <typeinfo>

#ifdef __GLIBCXX__
#include <ext/stdio_sync_filebuf.h>
#endif

namespace sluice::detail {
namespace {

/// Reaches the protected members that show a buffer's unread bytes.
struct GetArea : std::streambuf {
  static std::string_view of(const std::streambuf& buffer) noexcept {
    return {(buffer.*&GetArea::gptr)(), (buffer.*&GetArea::egptr)()};
  }
  static void skip(std::streambuf& buffer, std::size_t count) { (buffer.*&GetArea::gbump)(static_cast<int>(count)); }
};

/// A class that was compiled with -fno-rtti has a null pointer for its type in front of its virtual functions (Itanium
/// C++ ABI, 2.5.2), on which a dynamic_cast would crash.
bool has_type_information(const void* object) noexcept {
  const void* const* functions = nullptr;
  std::memcpy(static_cast<void*>(&functions), object, sizeof(functions));
  return functions[-1] != nullptr;
}

struct Backing {
  int descriptor = -1;
  std::FILE* c_stream = nullptr;
};

#ifdef __GLIBCXX__

Backing backing_of(std::streambuf& buffer) noexcept {
  struct Opened : std::filebuf {
    static int descriptor_of(std::filebuf& base) noexcept { return (base.*&Opened::_M_file).fd(); }
  };
  if (auto* const file = dynamic_cast<std::filebuf*>(&buffer)) return {Opened::descriptor_of(*file)};
  // This is how std::cin reads, until sync_with_stdio(false).
  auto* const synced = dynamic_cast<__gnu_cxx::stdio_sync_filebuf<char>*>(&buffer);
  return synced != nullptr ? Backing{fileno(synced->file()), synced->file()} : Backing{};
}

#else

// libc++ keeps the FILE private, but access is not checked in an explicit instantiation.
std::FILE* c_stream_of(std::filebuf& file) noexcept;
template <auto Member>
struct PrivateFile {
  friend std::FILE* c_stream_of(std::filebuf& file) noexcept { return file.*Member; }
};
template struct PrivateFile<&std::filebuf::__file_>;

Backing backing_of(std::streambuf& buffer) noexcept {
  std::FILE* stream = std::strstr(typeid(buffer).name(), "__stdinbuf") != nullptr ? stdin : nullptr;
  if (auto* const file = dynamic_cast<std::filebuf*>(&buffer)) stream = c_stream_of(*file);
  return stream != nullptr ? Backing{fileno(stream), stream} : Backing{};
}

#endif

}  // namespace

InputDevice::InputDevice(void* buffer) noexcept : buffer_(buffer) {
  if (buffer == nullptr || !has_type_information(buffer)) return;
  std::streambuf& typed = *static_cast<std::streambuf*>(buffer);
  const auto* const file = dynamic_cast<std::filebuf*>(&typed);
  is_closed_ = file != nullptr && !file->is_open();
  if (is_closed_) return;
  const Backing backing = backing_of(typed);
  struct stat status{};
  if (fstat(backing.descriptor, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) return;
  descriptor_ = backing.descriptor;
  c_stream_ = backing.c_stream;
}

/// The next bytes that can be had without a system call. The FILE's are behind those of the stream's own buffer.
std::string_view InputDevice::buffered() const noexcept {
  const std::string_view own = GetArea::of(*static_cast<std::streambuf*>(buffer_));
  const auto* const stream = static_cast<std::FILE*>(c_stream_);
  return own.empty() && stream != nullptr ? std::string_view(stream->_IO_read_ptr, stream->_IO_read_end) : own;
}

void InputDevice::skip(std::size_t count) const {
  std::streambuf& buffer = *static_cast<std::streambuf*>(buffer_);
  if (!GetArea::of(buffer).empty()) return GetArea::skip(buffer, count);
  static_cast<std::FILE*>(c_stream_)->_IO_read_ptr += count;  // as glibc's getc_unlocked does
}

InputDevice::Result InputDevice::read_line(void* line) const {
  auto& text = *static_cast<std::string*>(line);
  auto* const stream = static_cast<std::FILE*>(c_stream_);
  while (true) {
    const std::string_view ready = buffered();
    const std::size_t end = ready.find('\n');
    text.append(ready.substr(0, end));
    if (!ready.empty()) skip(end != std::string_view::npos ? end + 1 : ready.size());
    if (end != std::string_view::npos) return Result::line;
    if (!buffered().empty()) continue;
    if (!await_input()) return Result::cancelled;
    try {  // to take one byte, which refills the buffer with a single read
      const int next = stream != nullptr ? std::getc(stream) : static_cast<std::streambuf*>(buffer_)->sbumpc();
      if (next == EOF) return Result::end;
      if (next == '\n') return Result::line;
      text.push_back(static_cast<char>(next));
    } catch (const std::ios::failure&) {
      return Result::error;
    }
  }
}

/// Returns false if the filter is cancelled before a read would succeed at once.
bool InputDevice::await_input() const {
  constexpr int is_in_pushed_back_bytes = 0x100;  // glibc's _IO_IN_BACKUP; the ordinary buffer follows those
  auto* const stream = static_cast<std::FILE*>(c_stream_);
  if (stream != nullptr && ((stream->_flags & is_in_pushed_back_bytes) != 0 || std::feof(stream) != 0)) return true;
  std::array<pollfd, 2> watched{{{descriptor_, POLLIN, 0}, {-1, POLLIN, 0}}};
  std::array<int, 2> alarm{};
  if (poll(watched.data(), 1, 0) != 0 || pipe2(alarm.data(), O_CLOEXEC) != 0) return true;
  watched[1].fd = alarm[0];
  {
    const std::stop_callback ring(stop_token(), [&] { std::ignore = write(alarm[1], "", 1); });
    while (poll(watched.data(), watched.size(), -1) < 0 && errno == EINTR) {
    }
  }
  for (const int end : alarm) close(end);
  return !cancelled();
}

}  // namespace sluice::detail
