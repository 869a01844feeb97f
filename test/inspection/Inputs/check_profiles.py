"""Runs `sluice profile` where the answer is known."""

import json
import math
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).parent
KNOWN = HERE / "known.xcpp"


def run(*words, status=0, **more):
    result = subprocess.run(["sluice", *map(str, words)], capture_output=True, text=True, **more)
    assert result.returncode == status, result.stderr
    return result


def profile(source, *words, status=0, **more):
    return json.loads(run("profile", source, "--json", *words, status=status, **more).stdout)


def call(function, *inputs, flags=(), **more):
    return profile(KNOWN, "--function", function, *(f"--input={each}" for each in inputs), *flags, **more)


def block(result, label):
    """The first block on the line that ends in this comment."""
    [line] = [number for number, text in enumerate(KNOWN.read_text().split("\n"), 1) if text.endswith(f"// {label}")]
    return next(each for each in result["blocks"] if each["line"] == line)


class Counts(unittest.TestCase):
    def test_derived_counts_are_those_of_counting_every_block(self):
        tree = profile(HERE / "flow.xcpp", "-w", "-fopenmp-simd", "--always-derive", "--")
        every = profile(HERE / "flow.xcpp", "-w", "-fopenmp-simd", "--count-all", "--cxx=clang++", "--")
        self.assertEqual(tree["blocks"], every["blocks"])
        self.assertLess(tree["counters"], every["counters"])
        labels = 0
        for file in HERE / "flow.xcpp", HERE / "flow.hpp":
            for line, text in enumerate(file.read_text().split("\n"), 1):
                if label := re.search(r"// runs (\d+)$", text):
                    first = next(each for each in tree["blocks"] if (each["file"], each["line"]) == (str(file), line))
                    self.assertEqual(first["mean"], int(label[1]), text)
                    self.assertEqual(first["status"], "converged" if first["mean"] else "never reached")
                    labels += 1
        self.assertGreater(labels, 35)

    def test_sampling_stops_by_the_rule(self):
        result = call("triangle", "n=uniform(0,6)")
        body = block(result, "inner")
        self.assertAlmostEqual(max(each["interval"][1] - each["mean"] for each in result["blocks"]), 0.3, delta=0.003)
        self.assertAlmostEqual(body["mean"], 8, delta=0.6)
        self.assertTrue(body["hot"])

    def test_a_branch_that_only_the_compiler_takes_spoils_no_count(self):
        self.assertEqual(block(call("skewed", flags=["--cxx=g++"]), "skewed")["mean"], 10)

    def count_true_intervals(self, chances, *flags):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "coins.cpp")
            lines = [f"  if (u[{i}] < {chance}) ++heads;" for i, chance in enumerate(chances)]
            source.write_text("\n".join(["int heads; void toss(const double* u) {", *lines, "}"]))
            result = profile(source, "-O0", "--function=toss", "--input=u=array(400,uniform(0,1))", *flags)
        intervals = [each["interval"] for each in result["blocks"] if each["column"] > 3]
        return sum(low <= chance <= high for chance, (low, high) in zip(chances, intervals, strict=True))

    def test_most_intervals_hold_the_truth(self):
        chances = [0.2 + 0.003 * i for i in range(200)] + [0.001] * 100 + [0.999] * 100
        self.assertGreaterEqual(self.count_true_intervals(chances), 367)  # 95% of 400, less three deviations

    def test_a_relative_epsilon_has_a_floor(self):
        result = call("triangle", "n=choice(0,0,0,uniform(0,60))", flags=["--epsilon=10%", "--floor=0.02"])
        self.assertEqual((result["converged"], result["epsilon"], result["relative_epsilon"]), (True, 0.02, 0.1))
        body = block(result, "inner")
        self.assertAlmostEqual(body["interval"][1] / body["mean"], 1.1, delta=0.003)

    def test_the_budget_leaves_blocks_unconverged(self):
        text = run("profile", KNOWN, "--function=triangle", "--input=n=uniform(0,20)", "--max-samples=40").stdout
        self.assertRegex(text, r"from 40 samples")
        self.assertRegex(text, r"\* +[\d.]+ \+-[\d.]+\? +\d+ \| +\+\+sum;")
        self.assertRegex(text, r"did not converge: .*known.xcpp:\d+")
        self.assertRegex(text, r"never reached: .*known.xcpp:\d+")


class Inputs(unittest.TestCase):
    def test_each_kind(self):
        result = call("kinds", "n=uniform(2,4)", "values=array(n,normal(0,1))", "text=array(4,choice('a','b'))",
                      "grid=array(2,array(3,uniform(0,1)))", "own=roll", "limit=choice(1,uniform(2,3))",
                      flags=["--epsilon=0.05", "--confidence=0.99", "--seed=7"])
        for label, mean in {"negative": 1.5, "letter": 2, "cell": 3, "six": 1 / 6, "limit": 1.75, "fresh": 1}.items():
            self.assertAlmostEqual(block(result, label)["mean"], mean, delta=0.08, msg=label)

    def test_globals_that_are_defined_nowhere(self):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "part.cpp")
            source.write_text("""extern int rows; namespace grid { extern thread_local int columns; }
                struct Depth { static int most; }; void elsewhere(); void other() { elsewhere(); }
                void fill() { for (int i = 0; i < rows * grid::columns * Depth::most; ++i) asm(""); }""")
            result = profile(source, "--function=fill", "--input=rows=2", "--input=grid::columns=3",
                             "--input=Depth::most=5")
        self.assertIn(30, [each["mean"] for each in result["blocks"]])

    def test_a_member_and_a_template(self):
        self.assertEqual(block(call("Stack<int>::drain", "this=Stack<int>(5)"), "drain")["mean"], 5)

    def test_a_filters_action_and_its_use_in_the_presets(self):
        def reason(*flags):
            [line] = [each for each in run("params", *flags).stdout.split("\n") if "spin.batch" in each]
            return line

        with tempfile.TemporaryDirectory() as folder:
            saved, moved = Path(folder, "spin.json"), Path(folder, "moved.xcpp")
            run("profile", KNOWN, "--function=spin", "--input=rounds=choice(100000)", "--json", "-o", saved)
            self.assertEqual(block(json.loads(saved.read_text()), "spin")["mean"], 100000)
            moved.write_text("// more text\n" + KNOWN.read_text())
            self.assertRegex(reason(moved), r"takes about [\d.]+ ns")
            self.assertRegex(reason(moved, f"--profile-use={saved}"), r" [1-8] +by the profile, .* \d+ us")
            moved.write_text(KNOWN.read_text().replace("// spin", "// changed"))
            self.assertIn("'spin' has changed", run("params", moved, f"--profile-use={saved}").stderr)
            for text, complaint in [("{", "not JSON"), ("[]", "not what"), (
                    saved.read_text().replace('"version": 1', '"version": 2'), "version 1"), (
                    saved.read_text().replace('"pieces": [[', '"pieces": [[-'), "damaged")]:
                Path(folder, "bad.json").write_text(text)
                self.assertIn(complaint, run("params", KNOWN, f"--profile-use={folder}/bad.json", status=2).stderr)

    def test_whole_runs_get_their_arguments_and_input_anew(self):
        result = profile(KNOWN, "--", "one", "two", input="a\nb\nc\n")
        self.assertEqual((block(result, "argument")["mean"], block(result, "line")["mean"]), (2, 3))

    def test_failures_come_with_their_input(self):
        result = call("fragile", "x=uniform(0,9)", flags=["--timeout=0.5"], status=1)
        faults = {each["input"]: each for each in result["failures"]}
        self.assertEqual(set(faults), {"x = 3", "x = 5", "x = 7"})
        self.assertIn("Segmentation", faults["x = 3"]["fault"])
        self.assertIn("five", faults["x = 5"]["errors"])
        self.assertIn("did not end", faults["x = 7"]["fault"])

    def test_mistakes_are_named(self):
        for words, complaint in [
            (["--function=nothing"], "no function or filter 'nothing'"),
            (["--function=twin"], r"name 'twin:\d+' in .* or 'twin:\d+'"),
            (["--function=triangle"], "needs an input for 'n'"),
            (["--function=Stack::drain"], "it is a template"),
            (["--function=triangle", "--input=n=1", "--input=m=1"], "no input 'm'; expected 'n', or a global"),
            (["--function=triangle", "--input=n=unifrom(0,1)"], "cannot use the input 'n=unifrom"),
            (["--function=triangle", "--input=n=array(2,1)"], "'array' needs a container"),
            (["--function=triangle", "--input=n=uniform(2,1)"], "the first bound"),
            (["--function=triangle", "--input=n=1); exit(0"], "not one expression"),
            (["--input=n=1"], "goes with '--function'"),
            (["--confidence=95"], "between 0 and 1"),
            (["--epsilon=0"], "above 0"),
            (["--floor=1"], "goes with a percentage"),
        ]:
            self.assertRegex(run("profile", KNOWN, *words, status=2).stderr, complaint)


class InC(unittest.TestCase):
    SOURCE = HERE / "known.c"

    def means(self, *words):
        blocks = profile(self.SOURCE, *words)["blocks"]
        labels = {number: match[1] for number, text in enumerate(self.SOURCE.read_text().split("\n"), 1)
                  if (match := re.search(r"/\* (\w+) \*/$", text))}
        return {labels[each["line"]]: each["mean"] for each in reversed(blocks) if each["line"] in labels}

    def test_each_kind_of_input(self):
        inputs = ["count=uniform(2,4)", "bytes=array(count,choice(SPACE,'x'))", "new=array(2,array(3,uniform(0,1)))",
                  "shape=make_square", "class=choice(RED,BLUE)", "test=is_odd", "limit=uniform(1,3)",
                  "table=array(2,5)"]
        expected = {"space": 1.5, "cell": 3, "square": 1, "blue": 0.5, "odd": 1 / 3, "limit": 2, "table": 10}
        for compiler in ("g++", "clang++"):
            means = self.means("--function=kinds", "-std=gnu89", f"--cxx={compiler}", "--epsilon=0.05",
                               *(f"--input={each}" for each in inputs))
            for label, mean in expected.items():
                self.assertAlmostEqual(means[label], mean, delta=0.1, msg=label)

    def test_whole_runs_beside_cpp(self):
        with tempfile.TemporaryDirectory() as folder:
            main = Path(folder, "main.cpp")
            main.write_text('int limit; extern "C" int old_style(int); int main() { return old_style(6); }')
            self.assertEqual(self.means(main, "-std=c++20", "-std=gnu99", "--")["old"], 6)

    def test_a_thread_that_never_ends_has_every_block_counted(self):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "spin.c")
            source.write_text("""#include <pthread.h>
#include <stdio.h>
static _Atomic int state, bytes;
static void* spin(void* unused) {
  for (;;) {
    if (state == 2) break;
    state = 1;
  }
  return unused;
}
int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, spin, 0);
  while (state == 0) continue;
  while (getchar() >= 0)
    ++bytes;
}""")
            result = profile(source, "--max-samples=3", "--", input="abc")
            self.assertGreaterEqual(result["counters"], len(result["blocks"]))
            self.assertEqual([each["mean"] for each in result["blocks"] if each["line"] in (9, 16)], [0, 3])

    def test_arrays_of_no_stated_size(self):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "rows.c")
            source.write_text("extern int rows[];\nint f(void) {\n  int n = 0;\n  while (rows[n])\n    ++n;\n"
                              "  return n;\n}\n")
            blocks = profile(source, "--function=f", "--input=rows=array(4,1)")["blocks"]
            self.assertEqual([each["mean"] for each in blocks if each["line"] == 5], [4])
            self.assertIn("for a global '--input NAME=...'", run("profile", source, "--function=f", status=1).stderr)

    def test_mistakes_are_named(self):
        for spec, complaint in [("array(2,1)", "'array' needs an array"), ("uniform(1)", "takes two numbers"),
                                ("uniform(0,1e12)", "does not fit"), ("absent", "cannot use the input 'n=absent'")]:
            self.assertIn(complaint, run("profile", self.SOURCE, "--function=old_style", f"--input=n={spec}",
                                         status=2).stderr)


class Estimates(unittest.TestCase):
    def test_they_need_no_run(self):
        result = profile(KNOWN, "--static", "--function=triangle", "--cxx=false")
        rounds = 0.88 / 0.12
        self.assertTrue(math.isclose(block(result, "inner")["mean"] / block(result, "outer")["mean"], rounds))
        self.assertEqual({each["status"] for each in result["blocks"]}, {"estimated"})


unittest.main()
