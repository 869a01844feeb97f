#include "server.hpp"

#include <map>

#include "../sched/runtime.hpp"
#include "host.hpp"

namespace sluice::detail {
namespace {

class Server {
 public:
  Server(Transport& transport, int threads) : transport_(transport), turns_(threads) {}

  void run() {
    transport_.serve([this](std::unique_ptr<Message> message) { deliver(std::move(message)); }, [this] { tick(); });
    for (const std::unique_ptr<Guest>& guest : closed_) join_thread(guest->thread);
  }

 private:
  struct Guest {
    Guest(Server& server, std::shared_ptr<SharedArguments> arguments, std::unique_ptr<Message> open)
        : host(server.transport_, server.turns_, std::move(arguments), std::move(open)) {}

    InstanceHost host;
    SignalMask signals = SignalMask::of_this_thread();
    pthread_t thread{};
    std::atomic<bool> has_ended = false;
  };

  static void* run_guest(void* argument) {
    Guest& guest = *static_cast<Guest*>(argument);
    guest.signals.apply();
    guest.host.run();
    guest.has_ended = true;
    return nullptr;
  }

  void deliver(std::unique_ptr<Message> message) {
    const Header header = message->header();
    if (header.kind == Header::Kind::quit) return transport_.stop();
    if (header.kind == Header::Kind::forget) return (void)arguments_.erase(header.call);
    if (header.kind == Header::Kind::open) return open(std::move(message));
    open_.at(header.link)->host.deliver(std::move(message));
    if (header.kind == Header::Kind::close) closed_.push_back(std::move(open_.extract(header.link).mapped()));
  }

  void open(std::unique_ptr<Message> message) {
    std::shared_ptr<SharedArguments>& arguments = arguments_[message->header().call];
    if (arguments == nullptr) arguments = std::make_shared<SharedArguments>();
    std::unique_ptr<Guest>& guest = open_[message->header().link];
    guest = std::make_unique<Guest>(*this, arguments, std::move(message));
    if (const int error = start_thread(guest->thread, run_guest, guest.get()))
      transport_.abort("rank " + std::to_string(transport_.rank()) + ' ' + thread_error(error).what());
  }

  void tick() {
    const Time time = now();
    if (time - last_tick_ < std::chrono::microseconds(500) * (1 + (open_.size() / 64))) return;
    last_tick_ = time;
    for (const auto& [link, guest] : open_) guest->host.send_overdue(time);
    std::erase_if(closed_, [](const std::unique_ptr<Guest>& guest) {
      return guest->has_ended && (join_thread(guest->thread), true);
    });
  }

  Transport& transport_;
  Permits turns_;
  std::map<std::uint64_t, std::shared_ptr<SharedArguments>> arguments_;  // by call
  std::map<std::uint32_t, std::unique_ptr<Guest>> open_;                 // by link
  std::vector<std::unique_ptr<Guest>> closed_;
  Time last_tick_;
};

}  // namespace

void serve_instances(Transport& transport, int threads) {
  static auto* const server = new Server(transport, threads);  // running instances may outlast this call
  server->run();
}

}  // namespace sluice::detail
