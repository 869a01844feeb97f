"""processes.py WORKERS: what `sluice attach` does to the threads, signals and life of workers.c."""

import json
import os
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
ENDLESS = "1000000"
WIDTH = ["--at", "step", "--var", "width=1:8"]
SLOW_SEARCH = [*WIDTH, "--passes=1000000"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def status(process, field):
    return next(line.split()[1] for line in Path(f"/proc/{process}/status").open() if line.startswith(field))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def code_is_original(process):
    line = next(line.split() for line in Path(f"/proc/{process}/maps").open() if " r-xp " in line)
    start, end = (int(bound, 16) for bound in line[0].split("-"))
    with open(f"/proc/{process}/mem", "rb", buffering=0) as memory:
        code = os.pread(memory.fileno(), end - start, start)
    return code == Path(PROGRAM).read_bytes()[int(line[2], 16):][:end - start]


class Processes(unittest.TestCase):
    def start(self, *command, **options):
        """Returns what it started, and the number of the program's process."""
        started = self.enterContext(subprocess.Popen(command, **PIPES, **options))
        return started, int(started.stdout.readline())

    def outcome(self, started):
        started.stdin.close()
        result = json.loads(started.stdout.readline())
        self.assertEqual(result["child"], 1 << 8, "the child of a fork met a breakpoint")
        return result

    def test_a_global_settles_and_then_the_program_is_left_alone(self):
        tuner, process = self.start("sluice", "attach", *WIDTH, "--", PROGRAM, ENDLESS)
        self.assertIn("step: width=5 (was 1)", tuner.stderr.readline())
        wait_until(lambda: status(process, "TracerPid") == "0")
        self.assertTrue(code_is_original(process))
        result = self.outcome(tuner)
        self.assertEqual((result["width"], result["torn"], result["woken"], tuner.wait()), (5, 0, 0, 3))

    def test_each_thread_finds_its_own_parameter_and_gets_it_in_every_pass(self):
        tuner, _ = self.start("sluice", "attach", "--at", "step", "--var", "depth=1:5", "--threads=separate", "--",
                              PROGRAM, ENDLESS, "with depths")
        reports = sorted(tuner.stderr.readline().split(": ")[3][:7] for _ in range(2))
        self.assertEqual(reports, ["depth=2", "depth=4"])
        result = self.outcome(tuner)
        self.assertEqual((result["depths"], result["own_depths"]), ([2, 4], 2 * 3))

    def test_a_running_process_is_tuned_and_traced_only_once(self):
        program, process = self.start(PROGRAM, ENDLESS)
        first = self.enterContext(subprocess.Popen(["sluice", "attach", *SLOW_SEARCH, "--pid", str(process)], **PIPES))
        wait_until(lambda: not code_is_original(process))
        command = ["sluice", "attach", *WIDTH, "--pid", str(process)]
        self.assertIn(f"process {first.pid} (sluice-attach) traces it already", subprocess.run(command, **PIPES).stderr)
        first.terminate()
        self.assertEqual(first.wait(), 128 + signal.SIGTERM)
        self.assertTrue(code_is_original(process))
        self.assertEqual(subprocess.run(command, **PIPES).returncode, 0)
        self.assertEqual((self.outcome(program)["width"], program.wait()), (5, 3))

    def test_an_interrupt_leaves_the_program_running(self):
        for send in [os.kill, os.killpg] * 3:
            tuner, process = self.start("sluice", "attach", *SLOW_SEARCH, "--", PROGRAM, ENDLESS,
                                        start_new_session=True)
            self.assertFalse(code_is_original(process))
            send(tuner.pid, signal.SIGINT)
            self.assertEqual(tuner.wait(), 128 + signal.SIGINT)
            self.assertEqual(status(process, "TracerPid"), "0")
            self.assertTrue(code_is_original(process))
            self.assertEqual(self.outcome(tuner)["woken"], 0)

    def test_signals_are_the_programs_own(self):
        tuner, process = self.start("sluice", "attach", *SLOW_SEARCH, "--", PROGRAM, ENDLESS)
        os.kill(process, signal.SIGSTOP)
        wait_until(lambda: status(process, "State") in "tT")
        os.kill(process, signal.SIGCONT)
        os.kill(process, signal.SIGUSR1)
        self.assertEqual(self.outcome(tuner)["signals"], 1)
        for is_sent_to_tuner in [False, True]:
            tuner, process = self.start("sluice", "attach", *SLOW_SEARCH, "--", PROGRAM, ENDLESS)
            os.kill(tuner.pid if is_sent_to_tuner else process, signal.SIGTERM)
            self.assertEqual(tuner.wait(), -signal.SIGTERM)
            self.assertFalse(Path(f"/proc/{process}").exists())


signal.signal(signal.SIGINT, signal.default_int_handler)  # lit ignores it, and so would the program
unittest.main(warnings="ignore")
