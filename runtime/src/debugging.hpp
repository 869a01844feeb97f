// What `sluice debug` needs of the runtime. It reads memory by a table of offsets, so it also works in a core file and
// without debug information.
//
// To follow a push, it writes the element's position into the channel while the program stands still. The position then
// travels with the element: only the node that has the element in hand changes it. All that others pay is a comparison
// for each batch.
#pragma once

#include "channel.hpp"
#include "context.hpp"

// The debugger's breakpoints stand on these.
extern "C" {
/// The next action on this thread gets the element.
void sluice_element_arrives() noexcept;
/// Its statement has ended without that.
void sluice_element_is_lost() noexcept;
}

namespace sluice::detail {

/// The filter whose next push is followed, in case that goes to a teleport.
extern const Context* followed_sender;

/// Before the first `count` elements of `from` are published in `to`.
void follow_transfer(Channel& from, Channel& to, std::size_t count, bool is_moved) noexcept;

/// Before an element is published in a teleport's queue.
void follow_send(Channel& queue) noexcept;

}  // namespace sluice::detail
