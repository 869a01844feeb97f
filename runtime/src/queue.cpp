#include "queue.hpp"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

namespace sluice::detail {

namespace {

constexpr std::size_t first_segment_bytes = 256;
constexpr std::size_t roomy_segment_bytes = 8192;

std::align_val_t segment_alignment(const ElementType& type) noexcept {
  return std::align_val_t{std::max(type.alignment, alignof(std::max_align_t))};
}

}  // namespace

// An odd number is its own inverse in three bits, and each of Newton's steps doubles those.
ExactDivisor::ExactDivisor(std::size_t divisor) noexcept
    : twos_(static_cast<unsigned>(std::countr_zero(divisor))), inverse_(divisor >> twos_) {
  for (const std::size_t odd = inverse_; odd * inverse_ != 1;) inverse_ *= 2 - (odd * inverse_);
}

ElementQueue::ElementQueue(const ElementType* type) : type_(type), element_size_(type != nullptr ? type->size : 1) {
  if (type_ == nullptr) return;
  head_ = tail_ = allocate(std::max<std::size_t>(1, first_segment_bytes / type_->size));
  cursor = tail_->data;
}

ElementQueue::~ElementQueue() {
  drop_claims();
  for (look(); unclaimed() > 0;) {
    const Span span = claim(unclaimed());
    destroy(span);
    release(span.count);
  }
  while (head_ != nullptr) deallocate(std::exchange(head_, head_->next));
  deallocate(spare_);
}

Position ElementQueue::written() const noexcept {
  if (tail_ == nullptr) return 0;
  const char* const end = std::min(__atomic_load_n(&cursor, __ATOMIC_ACQUIRE), tail_->end);
  return tail_->first + element_size_.into(end - tail_->data);
}

Span ElementQueue::claim(std::size_t most) noexcept {
  if (unclaimed() == 0) return {};
  leave_drained_segment();
  const std::size_t offset = claimed_ - head_->first;
  const std::size_t count = std::min({most, unclaimed(), head_->length - offset});
  claimed_ += count;
  return {head_->data + (offset * type_->size), count};
}

void ElementQueue::release(std::size_t count) noexcept {
  released_ += count;
  leave_drained_segment();
}

void ElementQueue::leave_drained_segment() noexcept {
  if (head_ == tail_ || released_ < head_->first + head_->length) return;
  deallocate(std::exchange(spare_, std::exchange(head_, head_->next)));
}

void ElementQueue::ensure_slot(std::size_t length) {
  if (tail_ == nullptr || cursor != tail_->end) return;
  // A batch ends where a segment does, so those of a long stream grow beyond its capacity.
  length = std::max(length, std::min<std::size_t>(std::bit_floor(tail_->first / 4), roomy_segment_bytes / type_->size));
  const bool spare_fits = spare_ != nullptr && spare_->length >= length && spare_->length <= 4 * length;
  Segment* const segment = spare_fits ? std::exchange(spare_, nullptr) : allocate(length);
  segment->next = nullptr;
  segment->first = tail_->first + tail_->length;
  tail_ = tail_->next = segment;
  __atomic_store_n(&cursor, segment->data, __ATOMIC_RELEASE);
}

std::size_t ElementQueue::free_slots() const noexcept { return element_size_.into(tail_->end - cursor) - reserved_; }

char* ElementQueue::reserve(std::size_t count) noexcept {
  return cursor + (std::exchange(reserved_, reserved_ + count) * type_->size);
}

void ElementQueue::publish(std::size_t count) noexcept {
  reserved_ -= count;
  __atomic_store_n(&cursor, cursor + (count * type_->size), __ATOMIC_RELEASE);
}

char* ElementQueue::retract() noexcept {
  if (!has_spilled() && written() == visible_) return nullptr;
  __atomic_store_n(&cursor, cursor - type_->size, __ATOMIC_RELEASE);
  return cursor;
}

bool ElementQueue::has_spilled() const noexcept { return cursor > tail_->end; }

void ElementQueue::destroy(Span span) const noexcept {
  if (span.count == 0 || type_->destroy == nullptr) return;
  for (std::size_t i = 0; i < span.count; ++i) type_->destroy(span.data + (i * type_->size));
}

ElementQueue::Segment* ElementQueue::allocate(std::size_t length) const {
  const std::size_t header = (sizeof(Segment) + type_->alignment - 1) / type_->alignment * type_->alignment;
  void* const memory = ::operator new(header + ((length + 1) * type_->size), segment_alignment(*type_));
  char* const data = static_cast<char*>(memory) + header;
  return ::new (memory) Segment{nullptr, 0, length, data, data + (length * type_->size)};
}

void ElementQueue::deallocate(Segment* segment) const noexcept {
  if (segment != nullptr) ::operator delete(segment, segment_alignment(*type_));
}

void MarkQueue::reserve(std::size_t more) {
  const std::size_t count = size();
  if (count + more <= ring_.size()) return;
  std::vector<Position> larger(std::bit_ceil(std::max<std::size_t>(count + more, 8)));
  for (std::size_t i = 0; i < count; ++i) larger[(head_ + i) & (larger.size() - 1)] = (*this)[i];
  ring_ = std::move(larger);
}

void MarkQueue::drop_beyond(Position position) noexcept {
  while (!empty() && (*this)[size() - 1] > position) tail_.fetch_sub(1, std::memory_order_relaxed);
}

}  // namespace sluice::detail
