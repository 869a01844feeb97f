// Lets a source wait on a quiet pipe or terminal in a way that its cancellation can end. C++ has no call that tells
// whether a stream's next read would block, so this asks the file descriptor behind the stream.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <sluice/sluice.hpp>
#include <sluice/stop_token.hpp>

#include <array>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <stop_token>
#include <tuple>

#if defined(__GLIBCXX__) && defined(__GLIBC__)
#include <ext/stdio_sync_filebuf.h>
#endif

namespace sluice::detail {

InputDevice::InputDevice(void* buffer) noexcept {
  auto* const file = dynamic_cast<std::filebuf*>(static_cast<std::streambuf*>(buffer));
  is_closed_ = file != nullptr && !file->is_open();
#if defined(__GLIBCXX__) && defined(__GLIBC__)
  struct Opened : std::filebuf {
    static int descriptor_of(std::filebuf& base) noexcept { return (base.*&Opened::_M_file).fd(); }
  };
  if (file != nullptr && !is_closed_) descriptor_ = Opened::descriptor_of(*file);
  // This is how std::cin reads, until sync_with_stdio(false).
  if (auto* const synced = dynamic_cast<__gnu_cxx::stdio_sync_filebuf<char>*>(static_cast<std::streambuf*>(buffer))) {
    c_stream_ = synced->file();
    descriptor_ = fileno(synced->file());
  }
#endif
}

bool InputDevice::await_input() const {
#ifdef __GLIBC__
  // A FILE may hold bytes that its descriptor no longer shows, also in the area that ungetc() fills.
  auto* const stream = static_cast<std::FILE*>(c_stream_);
  if (stream != nullptr &&
      (stream->_IO_read_ptr < stream->_IO_read_end || stream->_IO_save_base != nullptr || std::feof(stream) != 0))
    return true;
#endif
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
