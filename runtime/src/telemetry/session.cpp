#include "session.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "files.hpp"
#include "report.hpp"
#include "tracepoints.hpp"

namespace sluice::detail {
namespace {

std::atomic<Session*> the_session = nullptr;
std::atomic<bool> has_skipped_enrolments = false;
std::atomic<bool> writes_files = true;

// This runs after the destructors of the program's statics, which may hold statements.
[[gnu::destructor]] void finish_session() {
  if (Session* const session = writes_files ? the_session.load() : nullptr) session->finish();
}

void write_output(const char* variable, const std::string& path, std::string_view text) {
  const std::string fault = replace_file(path, text);
  if (!fault.empty()) complain(std::string("cannot write ") + variable + '=' + path + ": " + fault);
}

bool names_parameters() noexcept {
  const auto variables = {"SLUICE_SET", "SLUICE_CONFIG", "SLUICE_SAVE", "SLUICE_REPORT", "SLUICE_TRACE"};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): before `main`
  return std::ranges::any_of(variables, [](const char* variable) { return std::getenv(variable) != nullptr; });
}

}  // namespace

bool enrol(Site& site) noexcept {
  static const bool is_wanted = names_parameters();
  try {
    if (is_wanted) return Session::record_of(&site) != nullptr;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the statement tries again when it runs
  }
  has_skipped_enrolments = true;
  return false;
}

Session& Session::get() {
  static auto* const session = new Session;
  return *session;
}

Session::Session()
    : process_(getpid()),
      report_path_(absolute_path(environment("SLUICE_REPORT"))),
      trace_path_(absolute_path(environment("SLUICE_TRACE"))),
      save_path_(absolute_path(environment("SLUICE_SAVE"))),
      is_observed_(!report_path_.empty() || !trace_path_.empty()),
      catalogue_(settings(), read_overrides()),
      threads_(catalogue_.threads()),
      tuner_(catalogue_, settings()),
      counts_statements_(is_observed_ || settings().searches_everything() || settings().is_chaotic()) {
  if (!trace_path_.empty()) trace_.emplace(start_);
  journal_.follow_new(catalogue_.knobs());
  the_session = this;
  const auto unlock = [] {
    the_session.load()->choices_mutex_.unlock();
    the_session.load()->mutex_.unlock();
  };
  pthread_atfork(
      [] {
        the_session.load()->mutex_.lock();
        the_session.load()->choices_mutex_.lock();
      },
      unlock, unlock);
}

Overrides Session::read_overrides() {
  const std::string path = environment("SLUICE_CONFIG");
  Config config;
  if (!path.empty()) {
    const FileText file = read_text(path);
    config = file.fault.empty() ? parse_config(file.text) : Config{{}, file.fault};
    const bool is_saved_there = is_same_file(absolute_path(path), save_path_);
    const bool has_content = !file.is_missing && (!file.text.empty() || !file.fault.empty());
    // A program that keeps its tuning in one file finds none on its first run.
    if (!config.fault.empty() && (has_content || !is_saved_there)) {
      complain("ignoring SLUICE_CONFIG=" + path + (is_saved_there ? ", and not saving to it: " : ": ") + config.fault);
      if (is_saved_there) save_path_.clear();
    }
  }
  return {environment("SLUICE_SET"), std::move(config.values), path};
}

StatementRecord* Session::add_statement(Site& site) {
  const std::lock_guard lock(mutex_);
  // Not in the constructor, which a global Tunable may call before LTTng's own initialisers.
  if (tracepoints::are_wanted()) is_observed_ = counts_statements_ = true;
  const std::size_t known = catalogue_.statements().size();
  StatementRecord* const record = &catalogue_.add_statement(site);
  if (catalogue_.statements().size() > known) record->is_observed = is_observed_;  // others may be reading an old one
  journal_.follow_new(catalogue_.knobs());
  std::atomic_ref(site.record).store(record, std::memory_order_release);
  return record;
}

Knob& Session::add_tunable(std::string_view name, int start, Knob::Range range) {
  const std::lock_guard lock(mutex_);
  Knob& knob = catalogue_.add_tunable(name, start, range);
  journal_.follow_new(catalogue_.knobs());
  if (settings().strategy != Strategy::off) counts_statements_ = true;
  return knob;
}

int Session::choose(StageRecord& alternatives, int count) {
  Knob& knob = *alternatives.alternative;
  if (knob.range().most != count - 1) knob.set_most(count - 1);
  if (alternatives.bandit != nullptr) {
    const std::lock_guard lock(choices_mutex_);
    return alternatives.bandit->choose(count);
  }
  const int wanted = knob.value();
  if (wanted >= count && knob.is_pinned() && !alternatives.has_complained.exchange(true)) {
    complain("ignoring '" + knob.name() + '=' + std::to_string(wanted) + "' in SLUICE_SET: the block has " +
             std::to_string(count) + " alternatives, counted from 0");
  }
  return wanted < count ? wanted : 0;
}

void Session::observe(StageRecord& alternatives, int arm, double elements, Nanoseconds busy) {
  const std::lock_guard lock(choices_mutex_);
  alternatives.bandit->observe(arm, elements, busy);
  alternatives.alternative->set(alternatives.bandit->leader());
}

LatencyRecord* Session::latency_record_of(Site* site) {
  StatementRecord* const record = record_of(site);
  if (record == nullptr || !record->is_observed) return nullptr;
  const std::lock_guard lock(mutex_);
  if (record->latency == nullptr) record->latency = std::make_unique<LatencyRecord>();
  return record->latency.get();
}

void Session::note_start(StageRecord& stage, Time time) const noexcept {
  ++stage.instances;
  ++stage.alive;
  stage.lifetime -= (time - start_).count();
}

void Session::note_end(StageRecord& stage, Time time) const noexcept {
  --stage.alive;
  stage.lifetime += (time - start_).count();
}

void Session::note_ranks(std::vector<Rank> ranks) {
  const std::lock_guard lock(mutex_);
  catalogue_.ranks = std::move(ranks);
}

void Session::note_remote(StageRecord& stage, int rank, const RemoteWork& done) {
  const std::lock_guard lock(mutex_);
  RemoteWork& sum = stage.ranks[rank];
  sum.work.busy += done.work.busy;
  sum.work.elements += done.work.elements;
  sum.work.batches += done.work.batches;
  sum.work.pushes += done.work.pushes;
  sum.sent_bytes += done.sent_bytes;
  sum.received_bytes += done.received_bytes;
}

void Session::write_no_files() noexcept { writes_files = false; }

bool Session::count_statement() noexcept {
  if (!counts_statements_.load(std::memory_order_relaxed)) return false;
  statements_.fetch_add(1, std::memory_order_relaxed);
  return true;
}

bool Session::is_step_due(Time time) const noexcept {
  if (settings().strategy == Strategy::off && !is_observed_) return false;
  return settings().is_chaotic() || time - last_step_ >= Tuner::period;
}

bool Session::step(Time time, bool is_drained) noexcept {
  const std::lock_guard lock(mutex_);
  last_step_ = time;
  try {
    const bool has_set_values = tuner_.step({time, process_cpu_time(), statements_.load(), is_drained, core_times});
    if (is_observed_) journal_.note(time - start_, tuner_.events(), catalogue_.knobs());
    return has_set_values;
  } catch (const std::bad_alloc&) {  // the knobs stay as they are
    return false;
  }
}

void Session::finish() noexcept {
  if (getpid() != process_) return;  // the child of a fork
  const std::lock_guard lock(mutex_);
  try {
    const Nanoseconds elapsed = now() - start_;
    if (is_observed_) journal_.note(elapsed, count_sunk(catalogue_) + statements_.load(), catalogue_.knobs());
    catalogue_.overrides().complain_of_unused(/*knows_all_statements=*/!has_skipped_enrolments);
    if (!save_path_.empty()) save();
    if (!report_path_.empty())
      write_output("SLUICE_REPORT", report_path_, format_report(catalogue_, journal_, settings().strategy, elapsed));
    if (trace_) write_output("SLUICE_TRACE", trace_path_, trace_->to_json(journal_, catalogue_.ranks));
  } catch (const std::bad_alloc&) {
    (void)std::fputs("sluice: cannot write the files that the environment names: out of memory\n", stderr);
  }
}

void Session::save() {
  const Config earlier = is_regular_file(save_path_) ? parse_config(read_text(save_path_).text) : Config();
  if (earlier.is_newer) return complain("not replacing SLUICE_SAVE=" + save_path_ + ": " + earlier.fault);
  write_output("SLUICE_SAVE", save_path_, format_config(catalogue_.best_values()));
}

}  // namespace sluice::detail
