#include "packet.hpp"

#include <algorithm>
#include <cstring>

namespace sluice::detail {

std::vector<std::span<const char>> Packet::parts() const {
  std::vector<std::span<const char>> all = parts_;
  if (all.empty() || next_ != open_) all.emplace_back(open_, next_);
  return all;
}

void Packet::close_part() {
  if (!parts_.empty() && next_ == open_) return;
  parts_.emplace_back(open_, next_);
  closed_bytes_ += parts_.back().size();
  open_ = next_;
}

void Packet::write_more(const char* data, std::size_t size, bool stay) {
  const bool is_lent = stay && size >= least_lent_bytes;
  while (size > 0) {
    const std::size_t length = std::min(size, is_lent ? largest_piece : static_cast<std::size_t>(end_ - next_));
    if (is_lent) {
      close_part();
      parts_.emplace_back(data, length);
      closed_bytes_ += length;
    } else if (length > 0) {
      std::memcpy(next_, data, length);
      next_ += length;
    } else {
      if (!buffers_.empty()) close_part();
      const std::size_t capacity =
          buffers_.empty() ? largest_envelope : std::clamp(closed_bytes_, largest_envelope, largest_piece);
      open_ = next_ = buffers_.emplace_back(new char[capacity]).get();
      end_ = next_ + capacity;
    }
    data += length;
    size -= length;
  }
}

void Packet::truncate(std::size_t size) noexcept {
  own_serialisers_ = 0;  // one may have thrown
  next_ = open_ + (size - std::min(size, closed_bytes_));
  while (closed_bytes_ > size) {
    std::span<const char>& last = parts_.back();
    const std::size_t cut = std::min(last.size(), closed_bytes_ - size);
    last = last.first(last.size() - cut);
    closed_bytes_ -= cut;
    if (last.empty()) parts_.pop_back();
  }
  if (size > 0) return;
  parts_.clear();
  buffers_.resize(std::min<std::size_t>(buffers_.size(), 1));
  open_ = next_ = buffers_.empty() ? nullptr : buffers_[0].get();
  end_ = buffers_.empty() ? nullptr : next_ + largest_envelope;
}

}  // namespace sluice::detail
