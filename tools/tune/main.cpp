// `sluice tune`.
#include <llvm/ADT/StringExtras.h>

#include "tools/support/command.hpp"
#include "tools/tune/evolution.hpp"
#include "tools/tune/report.hpp"

namespace sluice::tune {
namespace {

/// Results for other objectives were measured with other care, and those for another list may have flags that the user
/// has since withdrawn.
std::string identity_of(const Options& options, const Lab& lab) {
  std::string identity =
      fmt::format("{} {} {}", lab.identity(), llvm::join(llvm::map_range(options.objectives, name_of), ","),
                  options.compares_output);
  std::string list = lab.project().has_only_own_choices ? "only" : "";
  for (const Choice& choice : lab.project().own_choices) {
    for (const Candidate& value : choice.values) list += value.flags_file();
  }
  return list.empty() ? identity : identity + ' ' + tools::hash_text(list);
}

Results search_for_best(const Options& options, Lab& lab, Progress& progress, const Stopwatch& watch) {
  progress.show(0, "building and running with -O2");
  lab.take_baseline(at_level("-O2"));
  Journal journal(options.out / "search.jsonl", identity_of(options, lab), breeding_for(options, lab));
  for (const std::string& note : journal.notes()) progress.say(note);
  if (!journal.trials().empty()) progress.say(fmt::format("resuming after {} trials", journal.trials().size()));
  progress.show(0, "recording profiles");
  Space space = explore(lab, options.out);
  for (const std::string& note : space.notes) progress.say(note);
  evolve(options, space, lab, journal, progress, watch);

  const std::vector<Trial>& trials = journal.trials();
  if (llvm::all_of(trials, [&](const Trial& each) { return each.digest == trials[0].digest; }))
    progress.say(
        space.notes.emplace_back("all flags gave the same binary; does 'build' rebuild everything each time?"));
  if (trials.size() <= space.founders.size() + 1)
    progress.say(
        space.notes.emplace_back("the budget allowed only the first trials, so no flag of the list was tried"));
  progress.show(1, "measuring the winner afresh");
  const Verdict verdict = confirm(trials, lab, options);
  lab.leave_in_place(verdict.best().candidate);
  return {"Tuning " + lab.project().binary.filename().string(), options.objectives, trials, verdict, space.notes};
}

void publish(const Results& results, const Path& out) {
  const Candidate& best = results.verdict.best().candidate;
  tools::write_file(out / "best.flags", best.flags_file());
  tools::write_file(out / "best.config", best.config_file());
  tools::write_file(out / "front.json", front_json(results));
  tools::write_file(out / "report.html", report_html(results));
  const auto failures = llvm::count_if(results.trials, [](const Trial& each) { return !each.fault.empty(); });
  llvm::outs() << fmt::format("{} trials, of which {} were out\n", results.trials.size(), failures);
  for (const std::string& line : describe(results.verdict, results.objectives)) llvm::outs() << line << '\n';
  llvm::outs() << fmt::format("best: {}\nreport: {}\n", join_quoted(best.flags()), (out / "report.html").string());
}

int tune(const Words& words, tools::Reporter& reporter) {
  const Stopwatch watch;
  const Options options = parse_options(words);
  if (options.wants_help) return llvm::outs() << help_text, 0;
  const tools::SignalGuard signals;
  const tools::TemporaryFolder workspace;
  const std::unique_ptr<Project> project = options.config ? project_of_commands(*options.config, options.arguments)
                                                          : project_of_sources(options, workspace.path(), reporter);
  tools::make_folder(options.out);
  const tools::FolderLock lock(options.out, tools::FolderLock::Patience::none);
  if (lock.is_anothers()) fail("another search is writing to '{}'", options.out.string());
  Lab lab(*project, options, workspace.path());
  Progress progress;
  try {
    const Results results = search_for_best(options, lab, progress, watch);
    progress.clear();
    publish(results, options.out);
  } catch (const tools::Interrupted&) {
    if (!project->boards[0].deploy.empty()) progress.say("what was last deployed is a trial, and may be wrong");
    progress.say("interrupted; the same command resumes the search");
    throw;
  }
  return 0;
}

}  // namespace
}  // namespace sluice::tune

int main(int argc, char** argv) { return sluice::tools::run_command({argv + 1, argv + argc}, sluice::tune::tune); }
