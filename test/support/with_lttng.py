"""with_lttng.py FOLDER COMMAND...: records Sluice's events while a command runs, under a session daemon of its own."""

import os
import signal
import subprocess
import sys
import tempfile

if os.geteuid() == 0:  # root's daemon would be the whole system's
    os.execvp("unshare", ["unshare", "--map-user=1", "--map-group=1", sys.executable, *sys.argv])

home = tempfile.TemporaryDirectory()  # with a path that is short enough for sockets
os.environ.update(LTTNG_HOME=home.name, LTTNG_UST_REGISTER_TIMEOUT="60000")


def lttng(*words):
    subprocess.run(["lttng", "--no-sessiond", *words], check=True, stdout=sys.stderr)


signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
with subprocess.Popen(["lttng-sessiond", "--no-kernel", "--sig-parent"]) as daemon:
    try:
        assert signal.sigtimedwait([signal.SIGUSR1], 60), "the daemon did not start"
        lttng("create", "sluice", f"--output={os.path.abspath(sys.argv[1])}")
        lttng("enable-event", "--userspace", "sluice:*")
        lttng("add-context", "--userspace", "--type=vtid")
        lttng("start")
        subprocess.run(sys.argv[2:], check=True)
        lttng("stop")
        lttng("destroy")
    finally:
        daemon.terminate()
