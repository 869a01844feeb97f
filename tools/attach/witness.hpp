// A process in the tuner's group that only receives signals. Nothing else tells whether one was sent to the whole
// group.
#pragma once

#include <sys/types.h>

#include <csignal>

namespace sluice::attach {

class Witness {
 public:
  /// It inherits the blocked signals, and knows only of those.
  Witness();
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness();

  /// Whether it has got this signal too, from the same sender. Each counts once.
  bool has_got(const siginfo_t& ours) const;

 private:
  int socket_ = -1;
};

}  // namespace sluice::attach
