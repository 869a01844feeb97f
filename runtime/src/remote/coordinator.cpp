#include "coordinator.hpp"

#include <algorithm>

#include "../sched/runtime.hpp"
#include "../support/invariant.hpp"
#include "proxy.hpp"

namespace sluice::detail {

Coordinator::Coordinator(Transport& transport, std::vector<Peer> peers)
    : transport_(transport), peers_(std::move(peers)), links_(peers_.size()) {
  for (int round = 0; round < std::ranges::max(peers_, {}, &Peer::threads).threads; ++round) {
    for (int rank = 0; rank < transport.size(); ++rank) {
      if (round < peer(rank).threads) ranks_of_threads_.push_back(rank);
    }
  }
  const auto poll = [](void* self) -> void* {
    auto& own = *static_cast<Coordinator*>(self);
    own.transport_.serve([&](std::unique_ptr<Message> message) { own.deliver(std::move(message)); }, [] {});
    return nullptr;
  };
  if (const int error = start_thread(poller_, poll, this)) transport.abort(thread_error(error).what());
}

std::shared_ptr<RemoteCall> Coordinator::begin_call(Recipe& call, const Statement& statement) {
  const std::lock_guard lock(mutex_);
  if (is_closed_ || call.remote == 0 || call.remote > known_filters_) return nullptr;
  auto spread = std::make_shared<SpreadCall>(*this, ++calls_, call, statement);
  ++running_calls_;
  return spread;
}

void Coordinator::end_call() noexcept {
  const std::lock_guard lock(mutex_);
  --running_calls_;
}

bool Coordinator::try_to_close() noexcept {
  const std::lock_guard lock(mutex_);
  return is_closed_ = running_calls_ == 0;
}

std::uint32_t Coordinator::open_link(int rank, Mailbox& mailbox) {
  const std::lock_guard lock(mutex_);
  Links& links = links_[static_cast<std::size_t>(rank)];
  if (links.free.empty()) {
    require(links.mailboxes.size() < transport_.most_links(), "a rank would have more instances than MPI has tags");
    links.mailboxes.push_back(nullptr);
    links.free.reserve(links.mailboxes.capacity());
    links.free.push_back(static_cast<std::uint32_t>(links.mailboxes.size() - 1));
  }
  const std::uint32_t link = links.free.back();
  links.free.pop_back();
  links.mailboxes[link] = &mailbox;
  return link;
}

void Coordinator::close_link(int rank, std::uint32_t link) noexcept {
  const std::lock_guard lock(mutex_);
  Links& links = links_[static_cast<std::size_t>(rank)];
  links.mailboxes[link] = nullptr;
  links.free.push_back(link);
}

void Coordinator::deliver(std::unique_ptr<Message> message) {
  const std::lock_guard lock(mutex_);
  Mailbox* const mailbox = links_[static_cast<std::size_t>(message->rank())].mailboxes[message->header().link];
  SLUICE_ASSERT(mailbox != nullptr);  // a proxy waits for `done` before it closes its link
  mailbox->put(std::move(message));
}

void Coordinator::dismiss() noexcept {
  for (int rank = 1; rank < transport_.size(); ++rank) transport_.send(rank, {.kind = Header::Kind::quit});
  transport_.stop();
  join_thread(poller_);
}

}  // namespace sluice::detail
