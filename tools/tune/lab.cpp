#include "tools/tune/lab.hpp"

namespace sluice::tune {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_stored = 256;

}  // namespace

Lab::Lab(const Project& project, const Options& options, Path workspace)
    : project_(project), workspace_(std::move(workspace)) {
  for (const Project::Board& board : project.boards) benches_.emplace_back(project, board, options, workspace_);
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
  for (Bench& bench : benches_) deploy(winner, bench);
  install(winner);
  has_winner_ = true;
}

void Lab::take_baseline(const Candidate& baseline) {
  const Stopwatch watch;
  const Build& built = build(baseline);
  if (!built.fault.empty()) refuse_baseline(baseline, built.fault + tail_of(workspace_ / "build 0/log"));
  build_seconds_ = watch.seconds();
  require_same_sources(baseline);
  std::set<Path> written;
  for (Bench& bench : benches_) {
    deploy(baseline, bench);
    bench.take_baseline(baseline);
    bench.calibrate_to(benches_[0]);
    for (const Path& path : bench.written_files()) {
      if (!written.insert(path).second)
        fail("the runs of two boards both write '{}'; put {{board}} into its name", path.string());
    }
  }
  const Words& run = project_.boards[0].run;
  const Words arguments(run.begin() + (run[0] == project_.binary ? 1 : 0), run.end());
  identity_ = tools::hash_text(
      join_quoted(Words{built.binary.digest, benches_[0].digest(), tools::hash_file(project_.input)} + arguments));
}

/// A stale copy of the project could be faster, and its gain would be credited to some flags.
void Lab::require_same_sources(const Candidate& baseline) {
  if (!project_.builds_in_copies) return;
  const std::string digest = build(baseline).binary.digest;
  const std::vector<Words> same(project_.builds_at_once, baseline.flags());
  for (const auto& [builder, result] : llvm::enumerate(build_batch(same))) {
    if (result.binary.digest == digest) continue;
    fail("with -O2, '{}' {}; each worker needs the same sources, and -ffile-prefix-map if the binary holds their paths",
         project_.recipe({}, builder, workspace_).folder.string(),
         result.fault.empty() ? "builds another binary" : "builds none, since " + result.fault);
  }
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
    const std::vector<Build> results = build_batch(batch);
    for (const auto& [flags, result] : llvm::zip(batch, results)) builds_[flags] = result;
  }
}

std::vector<Build> Lab::build_batch(llvm::ArrayRef<Words> batch) {
  std::vector<Job> jobs;
  std::vector<Path> products;
  for (const Words& flags : batch) {
    const Path scratch = workspace_ / fmt::format("build {}", jobs.size());
    fs::remove_all(scratch);
    tools::make_folder(scratch);
    const Project::Recipe recipe = project_.recipe(flags, jobs.size(), scratch);
    products.push_back(recipe.product);
    // A binary that records the time would never equal another.
    jobs.push_back({.commands = recipe.commands,
                    .folder = recipe.folder,
                    .output = scratch / "log",
                    .variables = {"SOURCE_DATE_EPOCH=1", "TMPDIR=" + scratch.string()},
                    .limit = 10 * (build_seconds_ + 3)});
    if (recipe.product == project_.binary) installed_.clear();
  }
  const Words faults = run_jobs(jobs);
  std::vector<Build> results;
  for (const auto& [fault, product] : llvm::zip(faults, products))
    results.push_back(fault.empty() ? keep(product) : Build{"the build " + fault, {}});
  return results;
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
}

void Lab::deploy(const Candidate& candidate, Bench& bench) {
  const std::string digest = build(candidate).binary.digest;
  const bool is_there = bench.has(digest);
  // With one board, `run` may use the binary where it was built.
  if (!is_there || benches_.size() == 1) install(candidate);
  if (!is_there) bench.deploy(digest);
}

std::vector<Run> Lab::run_all(const std::vector<const Candidate*>& candidates, double patience) {
  std::vector<Run> runs(candidates.size());
  std::vector<std::size_t> busy;
  for (const auto& [board, candidate] : llvm::enumerate(candidates)) {
    if (candidate == nullptr) continue;
    runs[board].fault = build(*candidate).fault;
    if (!runs[board].fault.empty()) continue;
    deploy(*candidate, benches_[board]);
    busy.push_back(board);
  }
  std::vector<Job> jobs;
  jobs.reserve(busy.size());
  for (const std::size_t board : busy) jobs.push_back(benches_[board].begin_run(*candidates[board], patience));
  const Words faults = run_jobs(jobs);
  for (const auto& [board, fault] : llvm::zip(busy, faults)) {
    runs[board] = benches_[board].end_run(fault);
    runs[board].figure(Objective::size) = static_cast<double>(builds_.at(candidates[board]->flags()).binary.size);
  }
  return runs;
}

}  // namespace sluice::tune
