#include "tools/tune/bench.hpp"

#include <llvm/Support/Regex.h>

#include <sstream>

namespace sluice::tune {
namespace {

constexpr double least_figure = 1e-6;  // figures are divided by

Path helper(const char* name) { return tools::program_path().parent_path().parent_path() / "libexec" / name; }

/// A command that runs the program elsewhere says on standard error what that took there.
std::optional<double> own_figure(const std::string& errors, const char* name) {
  const llvm::Regex line(fmt::format("sluice-tune:.* {}=([0-9.]+([eE][-+]?[0-9]+)?)", name), llvm::Regex::Newline);
  llvm::SmallVector<llvm::StringRef> parts;
  double figure = 0;
  return line.match(errors, &parts) && !parts[1].getAsDouble(figure) ? std::optional(figure) : std::nullopt;
}

}  // namespace

void refuse_baseline(const Candidate& baseline, const std::string& what) {
  throw tools::Failure(tools::Status::program_error, fmt::format("with {}, {}", join_quoted(baseline.flags()), what));
}

Bench::Bench(const Project& project, const Project::Board& board, const Options& options, const Path& workspace)
    : project_(project),
      board_(board),
      options_(options),
      workspace_(workspace),
      own_folder_(workspace / ("board " + tools::hash_text(board.name))) {
  tools::make_folder(own_folder_);
  if (options.wants(Objective::energy)) meter_.emplace();
}

void Bench::deploy(const std::string& digest) {
  deployed_ = digest;
  const Path log = own_folder_ / "deployment";
  const std::string fault = run_job({board_.deploy, project_.folder, log});
  if (!fault.empty()) fail("the 'deploy' command {}{}", fault, tail_of(log));
}

Job Bench::begin_run(const Candidate& candidate, double patience) {
  Job job{{Words{helper("sluice-measure"), own_folder_ / "figures"} + board_.run},
          project_.folder,
          own_folder_ / "output",
          own_folder_ / "errors",
          project_.input};
  job.limit = patience * ((5 * run_seconds_) + 1);
  if (!project_.parameters.empty()) {
    tools::write_file(own_folder_ / "settings", candidate.config_file());
    job.variables = {"SLUICE_CONFIG=" + (own_folder_ / "settings").string()};
  }
  if (files_) files_->prepare();
  if (meter_) meter_->start();
  return job;
}

Run Bench::end_run(const std::string& fault) {
  Run run{fault};
  run.figure(Objective::energy) = meter_ ? meter_->joules() : 0;
  int status = 0;
  std::istringstream(tools::try_read(own_folder_ / "figures").value_or("")) >> status >> run.figure(Objective::time) >>
      run.figure(Objective::memory);
  if (run.fault.empty()) run.fault = fault_in(status);
  const auto differs = [](const auto& each) { return tools::hash_file(each.first) != each.second; };
  if (run.fault.empty() && llvm::any_of(expected_, differs)) run.fault = "printed something else";
  if (const std::optional<Path> wrong = run.fault.empty() && files_ ? files_->find_wrong() : std::nullopt)
    run.fault = fmt::format("wrote something else to '{}'", wrong->string());
  if (files_) files_->restore(), files_->require_others_unchanged(options_.out);

  const std::string errors = tools::try_read(own_folder_ / "errors").value_or("");
  for (const auto& [name, objective] :
       {std::pair("seconds", Objective::time), {"kibibytes", Objective::memory}, {"joules", Objective::energy}}) {
    if (objective == Objective::energy && !meter_) continue;
    const std::optional<double> own = own_figure(errors, name);
    if (own) own_figures_.insert(objective);
    if (!own && own_figures_.contains(objective) && run.fault.empty()) run.fault = fmt::format("gave no '{}='", name);
    const double figure = own.value_or(run.figure(objective));
    run.figure(objective) = std::max(figure, least_figure) * scales_[static_cast<std::size_t>(objective)];
  }
  return run;
}

Run Bench::run_baseline(const Candidate& baseline) {
  Run run = end_run(run_job(begin_run(baseline, 1)));
  if (!run.fault.empty()) refuse_baseline(baseline, "the program " + run.fault + tail_of(own_folder_ / "errors"));
  const bool is_elsewhere = !board_.name.empty() || own_figures_.contains(Objective::time);
  if (meter_ && !own_figures_.contains(Objective::energy) && (is_elsewhere || !meter_->obstacle().empty())) {
    fail("cannot measure energy, since {}; the command may print 'sluice-tune: joules=N' on standard error",
         is_elsewhere ? "the program runs on another machine" : meter_->obstacle());
  }
  return run;
}

void Bench::take_baseline(const Candidate& baseline) {
  const Path output = own_folder_ / "output";
  const Path errors = own_folder_ / "errors";
  std::map<Path, std::string> printed;
  Measurements measured;
  double longest = 0;
  for (int repeat = 0; repeat < 3; ++repeat) {
    const Stopwatch watch;
    measured.add(run_baseline(baseline), baseline_);
    longest = std::max(longest, watch.seconds());
    if (!options_.compares_output) continue;
    if (repeat == 0) printed = {{output, tools::hash_file(output)}, {errors, tools::hash_file(errors)}};
    // Programs often print their times to standard error.
    std::erase_if(printed, [](const auto& each) { return tools::hash_file(each.first) != each.second; });
    if (!printed.contains(output)) {
      refuse_baseline(baseline,
                      "the program prints something else in each run, so a wrong build would go unnoticed; make its "
                      "standard output repeatable, or give '--ignore-output'");
    }
  }
  if (meter_ && baseline_.cost(Objective::energy) <= least_figure)
    fail("cannot measure energy, since a run with {} has used none; it may be too short",
         join_quoted(baseline.flags()));
  if (tools::try_read(errors).value_or("").find("sluice-tune:") != std::string::npos) printed.erase(errors);
  if (options_.compares_output) expect_files(baseline);
  expected_ = printed;
  run_seconds_ = longest;
}

std::set<Path> Bench::find_written_files(const Candidate& baseline) {
  Job job = begin_run(baseline, 1);
  const Path list = own_folder_ / "written";
  job.commands = {Words{helper("sluice-list-writes"), list} + board_.run};
  if (!run_job(job).empty()) {
    fail(
        "cannot tell which files the program writes, since it fails under ptrace{}\n'--ignore-file=*' goes on without "
        "comparing them",
        tail_of(job.errors));
  }
  return files_listed_in(tools::try_read(list).value_or(""), options_.ignored_files, workspace_);
}

void Bench::expect_files(const Candidate& baseline) {
  if (llvm::is_contained(options_.ignored_files, "*")) return;
  written_ = find_written_files(baseline);
  if (written_.empty()) return;
  std::map<Path, std::string> hashes;
  for (const Path& path : written_) hashes[path] = tools::hash_file(path);
  const std::set<Path> again = find_written_files(baseline);
  written_.insert(again.begin(), again.end());
  for (const Path& path : written_) {
    if (again.contains(path) && hashes[path] == tools::hash_file(path)) continue;
    refuse_baseline(baseline, fmt::format("'{}' is not written alike in each run, so a wrong build would go unnoticed; "
                                          "make it repeatable, or give '--ignore-file={}'",
                                          path.string(), path.filename().string()));
  }
  files_.emplace(written_, own_folder_ / "files");
  const std::string fault = run_job(begin_run(baseline, 1));
  if (!fault.empty()) refuse_baseline(baseline, "a further run of the program " + fault);
  files_->excuse_unwritten();
}

void Bench::calibrate_to(const Bench& other) {
  for (std::size_t i = 0; i < scales_.size(); ++i)
    scales_[i] = baseline_.figures[i] > 0 ? other.baseline_.figures[i] / baseline_.figures[i] : 1;
}

std::string Bench::digest() const {
  const auto output = expected_.find(own_folder_ / "output");
  return (output != expected_.end() ? output->second : "") + (files_ ? files_->digest() : "");
}

}  // namespace sluice::tune
