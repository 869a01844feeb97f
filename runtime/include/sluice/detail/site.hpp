// What the compiler tells the runtime about a parallel statement: its tuning parameters, and their context.
#ifndef SLUICE_DETAIL_SITE_HPP
#define SLUICE_DETAIL_SITE_HPP

namespace sluice::detail {

/// What the compiler found out about a call, with its arguments. Where it could not tell, the traits of the
/// filter's definition decide.
struct Verdict {
  enum Answer : unsigned char { unknown, no, yes };

  const char* place = "";  // the call's file name and offset
  Answer has_state = unknown;
  Answer keeps_order = unknown;
  // The labels of its statement that it may send to, a bit for each. Hidden sends are those that its body does not
  // show.
  enum Reach : unsigned char { unknown_sends, hidden_sends, all_sends };
  Reach sends = unknown_sends;
  unsigned labels = 0;
  bool is_rest_read = false;  // for a source: the program goes on to read the input that it leaves
};

/// The verdicts that the link step, which sees the whole program, reached on calls in files that were compiled apart.
/// They override those in the files themselves.
class LinkedVerdicts {
 public:
  /// The verdicts are sorted by place. They and the object must last until the program ends.
  LinkedVerdicts(const Verdict* verdicts, int count) noexcept;

  /// Gives `compiled` if no list has its place.
  static Verdict find(const Verdict& compiled) noexcept;

 private:
  const Verdict* verdicts_;
  int count_;
  const LinkedVerdicts* next_;
};

inline constexpr unsigned unknown_pace = ~0U;

/// A filter call, a `+` or a `??`. A statement lists them as they are written, each before those inside it.
struct StageInfo {
  enum Kind : unsigned char { call, plus, alternatives };
  enum Fuse : unsigned char { no_fuse, off, on };
  enum Replicas : unsigned char { no_replicas, one, n, twice_n };

  Kind kind = call;
  const char* name = "";
  int before = -1;  // its neighbours in the list
  int after = -1;
  int depth = 0;  // of the graphs around it
  bool replicable = false;
  bool periodic = false;    // it has a work block
  bool switchable = false;  // as the trait, for a filter whose definition cannot tell
  Verdict verdict = {};
  float nanoseconds = 0;         // estimated for an element, if it is a light filter in a chain
  unsigned pace = unknown_pace;  // its `pace_traits`, if the called definition is certain

  // Its parameters, with their presets.
  int batch = 0;  // none if 0
  Fuse fuse = no_fuse;
  Replicas replicas = no_replicas;
  const char* choices = "";  // the names of the alternatives, each behind a space; none in a block
};

struct StatementRecord;

/// One statement of the source, and what the runtime remembers of it from run to run.
struct Site {
  const char* scope = "";  // the function around it
  const char* mode = "";   // the name for its `mode`; empty for a lone call, which has none
  const StageInfo* stages = nullptr;
  int stage_count = 0;
  bool may_fuse = true;
  bool hides_senders = false;  // a lambda that sends may be among the filters' arguments

  // Accessed atomically.
  bool was_brief = false;
  StatementRecord* record = nullptr;
};

/// Makes a statement's parameters known before it runs, if the environment names any.
bool enrol(Site& site) noexcept;

/// A local class holds the site in its function `get`. A static of the function around the statement would not do:
/// if that is inline and never called, GCC refers to the static without defining it.
template <class Holder>
inline const bool is_enrolled = enrol(*Holder::get());

/// Gives the site, and has it enrolled when the program starts.
template <class Holder>
Site* enrolled() noexcept {
  (void)&is_enrolled<Holder>;
  return Holder::get();
}

}  // namespace sluice::detail

#endif
