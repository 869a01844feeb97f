// What the scheduler knows of an instance that runs on a rank other than 0. See remote/host.hpp.
#pragma once

#include <sluice/detail/abi.hpp>

namespace sluice::detail {

/// It takes the place of the instance's node, and of its output.
class Host : public Outlet {
 public:
  Host() noexcept { is_hosted = true; }
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  static Host& of(const Instance& instance) noexcept { return static_cast<Host&>(*instance.outlet); }

  /// Sends an element on, which stays the caller's. Returns false if the instance is cancelled.
  virtual bool pass_on(const void* element) = 0;

  // As the functions of these names in abi.hpp.
  virtual bool overflow() = 0;
  virtual bool refill() = 0;
  virtual bool reads_on() = 0;
  virtual bool reaches_epilogue() = 0;
  virtual bool reaches_label() = 0;

 protected:
  ~Host() = default;
};

}  // namespace sluice::detail
