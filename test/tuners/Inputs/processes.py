"""processes.py WORKERS SIGNALS: what `sluice attach` does to the threads, signals and life of those two programs."""

import json
import os
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
SIGNALS = sys.argv.pop(1)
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


def switches(process):
    return [line for task in Path(f"/proc/{process}/task").iterdir()
            for line in (task / "status").read_text().splitlines() if "ctxt_switches" in line]


def stands_still(process):
    before = switches(process)
    time.sleep(0.2)
    return switches(process) == before


class Case(unittest.TestCase):
    def start(self, *command, **options):
        """Returns what it started, and the number of the program's process."""
        started = self.enterContext(subprocess.Popen(command, **PIPES, **options))
        return started, int(started.stdout.readline())


class Signals(Case):
    def tuned(self, mode, search=SLOW_SEARCH, **options):
        return self.start("sluice", "attach", *search, "--", SIGNALS, mode, **options)

    def test_all_threads_stop_and_go_on(self):
        tuner, process = self.tuned("plain")
        for _ in range(10):
            os.kill(process, signal.SIGSTOP)
            wait_until(lambda: stands_still(process))
            os.kill(process, signal.SIGCONT)
            wait_until(lambda: not stands_still(process))
        self.assertEqual(json.loads(tuner.communicate()[0])["queued"], 0)

    def test_ctrl_z_stops_the_program_and_then_the_tuner(self):
        tuner, process = self.tuned("plain", process_group=0)
        os.killpg(tuner.pid, signal.SIGTSTP)
        wait_until(lambda: status(tuner.pid, "State") == "T")
        wait_until(lambda: stands_still(process) and status(process, "State") == "t")
        os.killpg(tuner.pid, signal.SIGCONT)
        wait_until(lambda: not stands_still(process))
        tuner.communicate()
        self.assertEqual(tuner.returncode, 0)

    def test_a_signal_arrives_once_whoever_it_is_sent_to(self):
        for search in (SLOW_SEARCH, ["--at", "step", "--var", "width=2:2"]):
            tuner, process = self.tuned("plain", search, process_group=0)
            wait_until(lambda: search is SLOW_SEARCH or status(process, "TracerPid") == "0")
            for send, whom in [(os.killpg, tuner.pid), (os.kill, tuner.pid), (os.kill, process)] * 2:
                send(whom, signal.SIGRTMIN)
                wait_until(lambda: int(status(tuner.pid, "ShdPnd"), 16) >> 32 == 0)
                time.sleep(0.2)
            self.assertEqual(json.loads(tuner.communicate()[0])["queued"], 6)

    def test_sigtrap_stays_blocked_handled_or_ignored(self):
        for mode, traps in (("blocking", 1), ("ignoring", 0), ("toggling", 0)):
            program, process = self.start(SIGNALS, mode)
            subprocess.run(["sluice", "attach", *WIDTH, "--pid", str(process)], check=True, **PIPES)
            tuner, _ = self.tuned(mode, WIDTH)
            self.assertIn("settled", tuner.stderr.readline())
            for started in (program, tuner):
                result = json.loads(started.communicate()[0])
                self.assertEqual((result["traps"], result["unblocked"]), (traps, 0))

    def test_a_call_that_is_under_way_keeps_its_parameter(self):
        program, process = self.start(SIGNALS, "looping")
        command = ["sluice", "attach", "--pid", str(process), "--at", "spin", "--var", "left=1000:1000"]
        tuner = self.enterContext(subprocess.Popen(command, **PIPES))
        self.assertIn("left=1000 (was 3000000)", tuner.stderr.readline())
        self.assertEqual(json.loads(program.communicate()[0])["torn"], 0)

    def test_a_process_whose_main_thread_has_ended_is_tuned(self):
        program, process = self.start(SIGNALS, "headless")
        wait_until(lambda: status(process, "State") == "Z")
        command = ["sluice", "attach", "--pid", str(process), "--at", "step", "--var", "width=4:4"]
        subprocess.run(command, check=True, **PIPES)
        tuner = self.enterContext(subprocess.Popen([*command, "--passes=1000000"], **PIPES))
        wait_until(lambda: status(max(os.listdir(f"/proc/{process}/task")), "TracerPid") != "0")
        time.sleep(0.5)
        self.assertEqual(json.loads(program.communicate()[0])["width"], 4)
        self.assertEqual(tuner.wait(), 0)


class Processes(Case):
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
