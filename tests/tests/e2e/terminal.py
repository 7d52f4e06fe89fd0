"""Runs a job under `telemetry run --config ARGUMENT` at a terminal, and prints the screen."""

import os
import pty
import signal
import sys

# It lists the signals that it gets, sends its spans after Ctrl-C, and then dies of it.
JOB = """
import os, signal, subprocess, time
reader, writer = os.pipe()
os.set_blocking(writer, False)
signal.set_wakeup_fd(writer)
for number in signal.SIGINT, signal.SIGUSR1:
    signal.signal(number, lambda *_: None)
print("read", input("name?"))
got = os.read(reader, 1)
print("interrupted")
got += os.read(reader, 1)
subprocess.run(["example-engine", "serve"], check=True)
print("got", list(got))
signal.signal(signal.SIGINT, signal.SIG_DFL)
os.kill(os.getpid(), signal.SIGINT)
"""

signal.alarm(120)
pid, terminal = pty.fork()
if pid == 0:
    os.execvp("telemetry", ["telemetry", "run", "--config", sys.argv[1], "--", sys.executable, "-c", JOB])


def read_until(words):
    screen = b""
    while words not in screen:
        more = os.read(terminal, 4096)
        screen += more
        os.write(1, more)


read_until(b"name?")
os.write(terminal, b"hello\n")
read_until(b"read hello")
os.write(terminal, b"\x03")
read_until(b"interrupted")
# A second SIGINT would be passed on before this.
os.kill(pid, signal.SIGUSR1)
read_until(b"the job's data")
print("ended with", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
