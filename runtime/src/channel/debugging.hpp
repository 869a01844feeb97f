// What `sluice debug` needs of the runtime. It reads memory by a table of offsets, so it also works in a core file and
// without debug information.
//
// To follow a push, it writes the element's position into the channel while the program stands still. The position then
// travels with the element: only the node that has the element in hand changes it. All that others pay is a comparison
// for each batch.
#pragma once

// The debugger's breakpoints stand on these.
extern "C" {
/// The next action on this thread gets the element.
void sluice_element_arrives() noexcept;
/// Its statement has ended without that.
void sluice_element_is_lost() noexcept;
}

namespace sluice::detail {

struct Context;

/// The filter whose next push is followed, in case that goes to a teleport.
extern const Context* followed_sender;

}  // namespace sluice::detail
