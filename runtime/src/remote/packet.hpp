// A message as it is written. Its first bytes travel with its header, in the *envelope*. Any more go as *pieces*, which
// the receiver asks for when it comes to them. A large array is sent from where it lies to where it belongs.
#pragma once

#include <sluice/serialiser.hpp>

#include <memory>
#include <span>
#include <vector>

namespace sluice::detail {

inline constexpr std::size_t largest_envelope = std::size_t{256} << 10U;
/// MPI counts in `int`.
inline constexpr std::size_t largest_piece = std::size_t{16} << 20U;

class Packet final : public Writer {
 public:
  Packet() = default;
  Packet(const Packet&) = delete;
  Packet& operator=(const Packet&) = delete;
  ~Packet() = default;

  std::size_t size() const noexcept { return closed_bytes_ + static_cast<std::size_t>(next_ - open_); }
  bool has_pieces() const noexcept { return !parts_.empty(); }
  /// What goes in the envelope, and then the pieces.
  std::vector<std::span<const char>> parts() const;
  /// Takes back what was written after so many bytes.
  void truncate(std::size_t size) noexcept;

 private:
  void write_more(const char* data, std::size_t size, bool stay) override;
  void close_part();

  std::vector<std::span<const char>> parts_;  // but for the one from `open_` to `next_`
  std::size_t closed_bytes_ = 0;
  char* open_ = nullptr;
  std::vector<std::unique_ptr<char[]>> buffers_;  // the first is kept for the next message
};

}  // namespace sluice::detail
