#include "queue.hpp"

#include <bit>
#include <new>
#include <utility>

#include "../support/invariant.hpp"
#include "debugging.hpp"

namespace sluice::detail {

/// Followed in memory by `length` slots and the one for a push that spills.
struct Block {
  Atomic<std::size_t> users = 1;
  std::size_t length = 0;
  std::align_val_t alignment{};
  char* data = nullptr;
  Block* newer = nullptr;
  Segment own;  // in the queue of its maker
  const ElementType* type = nullptr;
  std::size_t stale = 0;  // so many slots hold elements to be reclaimed, once its maker has left it
};

namespace {

constexpr std::size_t most_held_blocks = 16;

/// The copy of a larger one is a long run of stores, whose waits for their cache lines overlap anyway.
constexpr std::size_t largest_small_element = 16 * cache_line;

void drop(Block* block) noexcept {
  if (block == nullptr || block->users.fetch_sub(1) != 1) return;
  if (block->stale > 0) block->type->reclaim(block->data, block->stale);
  ::operator delete(block, block->alignment);
}

Block* make_block(const ElementType& type, std::size_t length) {
  const std::size_t alignment = std::max(type.alignment, alignof(std::max_align_t));
  const std::size_t header = (sizeof(Block) + alignment - 1) / alignment * alignment;
  void* const memory = ::operator new(header + ((length + 1) * type.size), std::align_val_t{alignment});
  return ::new (memory)
      Block{1, length, std::align_val_t{alignment}, static_cast<char*>(memory) + header, nullptr, {}, &type, 0};
}

}  // namespace

Slice::Slice(const ElementType* type, Block* block, Span span, Position followed) noexcept
    : type_(type), block_(block), span_(span), followed_(followed < span.count ? followed : nowhere) {
  block_->users.fetch_add(1);
}

Slice::~Slice() {
  if (span_.count > 0 && followed_ != nowhere) sluice_element_is_lost();
  if (span_.count > 0 && type_->discard != nullptr) type_->discard(span_.data, span_.count);
  drop(block_);
}

void Slice::swap(Slice& other) noexcept {
  std::swap(type_, other.type_);
  std::swap(block_, other.block_);
  std::swap(span_, other.span_);
  std::swap(followed_, other.followed_);
}

Slice Slice::take(std::size_t most) noexcept {
  if (most >= span_.count) return std::move(*this);
  Slice first(type_, block_, {span_.data, most}, followed_);
  span_ = {span_.data + (most * type_->size), span_.count - most};
  followed_ = followed_ == nowhere || followed_ < most ? nowhere : followed_ - most;
  return first;
}

ElementQueue::~ElementQueue() {
  leave_block();
  for (look(); available() > 0;) {
    const Span span = front();
    discard(span);
    release(span.count);
  }
  while (head_ != nullptr) dispose(std::exchange(head_, head_->next));
  while (oldest_block_ != nullptr) drop(std::exchange(oldest_block_, oldest_block_->newer));
}

void ElementQueue::dispose(Segment* segment) noexcept {
  if (segment == &empty_) return;
  Block* const block = segment->block;
  if (segment != &block->own) delete segment;
  drop(block);
}

void ElementQueue::leave_drained_segments() noexcept {
  for (Segment* next = head_->next; next != nullptr && released_ >= head_->end; next = head_->next)
    dispose(std::exchange(head_, next));
}

Span ElementQueue::front(std::size_t most) noexcept {
  if (available() == 0) return {};
  leave_drained_segments();
  const Position first = released_;
  SLUICE_ASSERT(head_->first <= first && first < head_->end);
  return {head_->data + ((first - head_->first) * type_->size),
          std::min<std::size_t>({most, available(), head_->end - first})};
}

void ElementQueue::release(std::size_t count) noexcept {
  SLUICE_ASSERT(count <= available());
  released_ = released_ + count;
  leave_drained_segments();
}

Slice ElementQueue::slice_of(const Segment& segment, Position first, std::size_t count) noexcept {
  Slice slice(type_, segment.block, {segment.data + ((first - segment.first) * type_->size), count},
              followed != nowhere ? followed - first : nowhere);
  if (slice.followed_ != nowhere) followed = nowhere;
  return slice;
}

Slice ElementQueue::take(std::size_t most) noexcept {
  const std::size_t count = front(most).count;
  if (count == 0) return {};
  Slice slice = slice_of(*head_, released_, count);
  release(count);
  return slice;
}

char* ElementQueue::slot_at(Position position) const noexcept {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the origin may lie outside any object
  return reinterpret_cast<char*>(origin + static_cast<std::uintptr_t>(position * type_->size));
}

Block* ElementQueue::obtain_block(std::size_t length) {
  Block* block = nullptr;
  // The newest stays until there is another, since it has the slot for a spill.
  while (block == nullptr && oldest_block_ != newest_block_) {
    const bool is_idle = oldest_block_->users == 1;
    if (!is_idle && block_count_ < most_held_blocks) break;
    block = std::exchange(oldest_block_, oldest_block_->newer);
    --block_count_;
    if (!is_idle || block->length < length || block->length > 4 * length) drop(std::exchange(block, nullptr));
  }
  if (block == nullptr) {
    block = make_block(*type_, length);
  } else if (type_->size <= largest_small_element) {
    take_cache_lines(block->data, block->length * type_->size);
    if (block->stale > 0) type_->take_heap_lines(block->data, block->stale);
  }
  block->newer = nullptr;
  (newest_block_ != nullptr ? newest_block_->newer : oldest_block_) = block;
  ++block_count_;
  return newest_block_ = block;
}

void ElementQueue::reclaim_free_slots() noexcept {
  if (stale < stale_end) type_->reclaim(slot_at(stale), stale_end - stale);
  stale_end = 0;
}

/// Before the queue goes on elsewhere than in the block that it is filling.
void ElementQueue::leave_block() noexcept {
  if (newest_block_ == nullptr || tail_ != &newest_block_->own || type_->reclaim == nullptr) return;
  reclaim_free_slots();
  newest_block_->stale = std::min(written, tail_->end.load()) - tail_->first;
}

void ElementQueue::link(Segment& segment) noexcept {
  tail_->end = written;
  std::exchange(tail_, &segment)->next = &segment;
  backed_ = segment.end.load();
}

void ElementQueue::ensure_slot(std::size_t length) {
  SLUICE_ASSERT(!has_spilled());
  if (type_ == nullptr || written < backed_) return;
  leave_block();
  Block& block = *obtain_block(length);
  stale = written;
  stale_end = written + std::exchange(block.stale, 0);
  block.users = 2;
  block.own.next = nullptr;
  block.own.first = written;
  block.own.end = written + block.length;
  block.own.data = block.data;
  block.own.block = &block;
  origin = reinterpret_cast<std::uintptr_t>(block.data) - static_cast<std::uintptr_t>(written * type_->size);
  link(block.own);
}

Span ElementQueue::free_slots() const noexcept {
  return written < backed_ ? Span{slot_at(written), static_cast<std::size_t>(backed_ - written)} : Span{};
}

void ElementQueue::publish(std::size_t count) noexcept {
  SLUICE_ASSERT(written + count <= backed_);
  preemption_point();
  __atomic_store_n(&written, written + count, __ATOMIC_RELEASE);
}

void ElementQueue::append(Slice slice) {
  SLUICE_ASSERT(slice.size() > 0 && !has_spilled());
  const auto [data, count] = slice.span_;
  const bool continues_tail = tail_->block == slice.block_ && tail_ != &slice.block_->own &&
                              tail_->data + ((written - tail_->first) * type_->size) == data;
  if (continues_tail) {
    tail_->end = written + count;
    backed_ = written + count;
  } else {
    auto* const segment = new Segment{nullptr, written, written + count, data, slice.block_};
    leave_block();
    link(*segment);
    slice.block_ = nullptr;
  }
  slice.span_ = {};
  if (slice.followed_ != nowhere) followed = written + slice.followed_;
  origin -= count * type_->size;  // so that a push that spills still finds the slot that was next
  publish(count);
  last_appended_ = written;
}

char* ElementQueue::retract() noexcept {
  if (written == visible_) return nullptr;
  __atomic_store_n(&written, written - 1, __ATOMIC_RELEASE);
  return slot_at(written);
}

std::vector<Slice> ElementQueue::take_back(Position first) {
  SLUICE_ASSERT(released_ < first && first < written);
  Segment* last_kept = head_;
  while (last_kept->end < first) last_kept = last_kept->next;
  std::size_t count = 0;
  for (const Segment* each = last_kept; each != nullptr; each = each->next) ++count;
  std::vector<Slice> slices;
  slices.reserve(count);

  for (Segment* each = last_kept; each != nullptr;) {
    const Position begin = std::max(first, each->first);
    const Position end = std::min(each->end.load(), written);
    if (begin < end) slices.push_back(slice_of(*each, begin, end - begin));
    Segment* const done = std::exchange(each, each->next);
    if (done != last_kept) dispose(done);
  }
  tail_ = last_kept;
  tail_->next = nullptr;
  tail_->end = first;
  backed_ = first;
  visible_ = std::min(visible_, first);
  last_appended_ = first;
  __atomic_store_n(&written, first, __ATOMIC_RELEASE);
  return slices;
}

void ElementQueue::discard(Span span) const noexcept {
  if (span.count > 0 && type_->discard != nullptr) type_->discard(span.data, span.count);
}

std::span<std::uint32_t> NumberQueue::reserve() {
  ensure_slot(std::bit_floor(std::clamp<Position>(written / 2, 32, 4096)));
  return as_numbers(free_slots());
}

void NumberQueue::clear() noexcept {
  look();
  release(available());
}

}  // namespace sluice::detail
