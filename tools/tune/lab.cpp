#include "tools/tune/lab.hpp"

#include <llvm/Support/Regex.h>

#include <sstream>

namespace sluice::tune {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_stored = 256;

/// A command that runs the program elsewhere says on standard error what that took there.
void read_own_figures(const std::string& errors, Run& run) {
  for (const auto& [name, figure] : {std::pair("seconds", &run.seconds), std::pair("kibibytes", &run.kibibytes)}) {
    const llvm::Regex line(fmt::format("^sluice-tune:.* {}=([0-9.]+)", name), llvm::Regex::Newline);
    llvm::SmallVector<llvm::StringRef> parts;
    if (line.match(errors, &parts)) parts[1].getAsDouble(*figure);
  }
}

}  // namespace

Lab::Lab(const Project& project, Path workspace) : project_(project), workspace_(std::move(workspace)) {
  if (fs::exists(project.binary)) fs::copy_file(project.binary, workspace_ / "the original");
}

Lab::~Lab() {
  if (has_winner_) return;
  std::error_code ignored;
  const Path place = fs::weakly_canonical(project_.binary, ignored);
  fs::remove(place, ignored);
  fs::copy_file(workspace_ / "the original", place, ignored);
}

void Lab::leave_in_place(const Candidate& winner) {
  install(winner);
  has_winner_ = true;
}

void Lab::take_baseline(const Candidate& baseline, bool compares_output) {
  const auto refuse = [&](const std::string& what, const char* log) {
    throw tools::Failure(tools::Status::program_error,
                         fmt::format("with {}, {}{}", join_quoted(baseline.flags()), what, tail_of(workspace_ / log)));
  };
  const Stopwatch watch;
  const Build& built = build(baseline);
  if (!built.fault.empty()) refuse(built.fault, "build 0/log");
  build_seconds_ = watch.seconds();

  const Path output = workspace_ / "output";
  const Path errors = workspace_ / "errors";
  std::map<Path, std::string> printed;
  double longest = 0;
  for (int repeat = 0; repeat < 3; ++repeat) {
    const Stopwatch whole_run;
    const Run outcome = run(baseline);
    if (!outcome.fault.empty()) refuse("the program " + outcome.fault, "errors");
    longest = std::max(longest, whole_run.seconds());
    if (repeat == 0 && compares_output)
      printed = {{output, tools::hash_file(output)}, {errors, tools::hash_file(errors)}};
    // Programs often print their times to standard error.
    std::erase_if(printed, [](const auto& each) { return tools::hash_file(each.first) != each.second; });
    if (compares_output && !printed.contains(output)) {
      refuse(
          "the program prints something else in each run, so a wrong build would go unnoticed; make its standard "
          "output repeatable, or give '--ignore-output'",
          "nothing");
    }
  }
  if (tools::try_read(errors).value_or("").find("sluice-tune:") != std::string::npos) printed.erase(errors);
  expected_ = printed;
  run_seconds_ = longest;
  const Words arguments(project_.run.begin() + (project_.run[0] == project_.binary ? 1 : 0), project_.run.end());
  identity_ = tools::hash_text(
      join_quoted(Words{built.binary.digest, printed[output], tools::hash_file(project_.input)} + arguments));
}

bool Lab::is_at_hand(const Words& flags) const {
  const auto found = builds_.find(flags);
  return found != builds_.end() && (!found->second.fault.empty() || fs::exists(stored(found->second.binary)));
}

void Lab::build_all(const std::vector<Candidate>& candidates) {
  std::vector<Words> wanted;
  for (const Candidate& each : candidates) {
    if (!is_at_hand(each.flags()) && !llvm::is_contained(wanted, each.flags())) wanted.push_back(each.flags());
  }
  for (llvm::ArrayRef<Words> rest = wanted; !rest.empty();) {
    const llvm::ArrayRef<Words> batch = rest.take_front(project_.builds_at_once);
    rest = rest.drop_front(batch.size());
    std::vector<Job> jobs;
    std::vector<Path> products;
    for (const Words& flags : batch) {
      const Path scratch = workspace_ / fmt::format("build {}", jobs.size());
      fs::remove_all(scratch);
      tools::make_folder(scratch);
      const Project::Recipe recipe = project_.recipe(flags, scratch);
      products.push_back(recipe.product);
      // A binary that records the time would never equal another.
      jobs.push_back({.commands = recipe.commands,
                      .folder = project_.folder,
                      .output = scratch / "log",
                      .variables = {"SOURCE_DATE_EPOCH=1", "TMPDIR=" + scratch.string()},
                      .limit = 10 * (build_seconds_ + 3)});
      if (recipe.product == project_.binary) installed_.clear();
    }
    const Words faults = run_jobs(jobs);
    for (const auto& [flags, fault, product] : llvm::zip(batch, faults, products))
      builds_[flags] = fault.empty() ? keep(product) : Build{"the build " + fault, {}};
  }
}

Build Lab::keep(const Path& product) {
  if (!fs::is_regular_file(product)) return {fmt::format("the build made no '{}'", product.string()), {}};
  const Binary binary = inspect_binary(product);
  if (fs::copy_file(product, stored(binary), fs::copy_options::skip_existing)) stored_.push_back(stored(binary));
  if (stored_.size() > most_stored) {
    fs::remove(stored_.front());
    stored_.pop_front();
  }
  return {"", binary};
}

const Build& Lab::build(const Candidate& candidate) {
  build_all({candidate});
  return builds_.at(candidate.flags());
}

void Lab::install(const Candidate& candidate) {
  const Binary& binary = build(candidate).binary;
  if (std::exchange(installed_, binary.digest) == binary.digest) return;
  tools::PendingFile file(fs::weakly_canonical(project_.binary));
  fs::copy_file(stored(binary), file.path(), fs::copy_options::overwrite_existing);
  file.commit();
  const Path log = workspace_ / "deployment";
  const std::string fault = run_job({project_.deploy, project_.folder, log});
  if (!fault.empty()) fail("the 'deploy' command {}{}", fault, tail_of(log));
}

Run Lab::run(const Candidate& candidate, double patience) {
  if (const std::string& fault = build(candidate).fault; !fault.empty()) return {fault};
  install(candidate);
  const Path figures = workspace_ / "figures";
  const Path measure = tools::program_path().parent_path().parent_path() / "libexec/sluice-measure";
  Job job{{Words{measure, figures} + project_.run},
          project_.folder,
          workspace_ / "output",
          workspace_ / "errors",
          project_.input};
  job.limit = patience * ((5 * run_seconds_) + 1);
  if (!project_.parameters.empty()) {
    tools::write_file(workspace_ / "settings", candidate.config_file());
    job.variables = {"SLUICE_CONFIG=" + (workspace_ / "settings").string()};
  }
  Run run{run_job(job)};
  if (!run.fault.empty()) return run;
  int status = 0;
  std::istringstream(tools::try_read(figures).value_or("")) >> status >> run.seconds >> run.kibibytes;
  read_own_figures(tools::try_read(job.errors).value_or(""), run);
  constexpr double least_figure = 1e-6;  // they are divided by
  run.seconds = std::max(run.seconds, least_figure);
  run.kibibytes = std::max(run.kibibytes, least_figure);
  run.fault = fault_in(status);
  const auto differs = [](const auto& each) { return tools::hash_file(each.first) != each.second; };
  if (run.fault.empty() && llvm::any_of(expected_, differs)) run.fault = "printed something else";
  return run;
}

}  // namespace sluice::tune
