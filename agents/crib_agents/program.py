"""A bot's process: a line in, a line out, on a time limit, and nothing left running afterwards."""

import collections
import contextlib
import os
import queue
import shlex
import signal
import subprocess
import sys
import threading

import psutil

from crib_env.errors import AgentFailure, CribError
from crib_env.user_code import no_answer_in

MAX_TIMEOUT = 1e6  # seconds
MAX_LINE = 1 << 24  # bytes


def check_timeout(seconds: float | None) -> None:
    if seconds is not None and not (
        isinstance(seconds, int | float) and 0 < seconds <= MAX_TIMEOUT
    ):
        raise CribError(f"timeout must be above 0 and at most a million seconds, not {seconds!r}.")


def split_command(command: str) -> list[str]:
    """As a shell would. On Windows, a backslash is part of a path and escapes nothing."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise CribError(f"cannot split the command {command!r}: {error}.") from None
    if not words:
        raise CribError("exec: needs a command, as in 'exec:python bot.py'.")
    return words


class Program:
    """A child process. Threads tend its pipes and close them, so that it can never block us."""

    def __init__(self, command: list[str], folder: str) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, start_new_session=True
        )
        self.owner, self.stopped = os.getpid(), False
        self.requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self.answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.last_words: collections.deque[bytes] = collections.deque(maxlen=5)
        self.listener = threading.Thread(target=self._listen, daemon=True)
        self.listener.start()
        threading.Thread(target=self._converse, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stderr
        with self.process.stderr as stderr:
            for line in iter(lambda: stderr.readline(200), b""):
                self.last_words.append(line)

    def _converse(self) -> None:
        assert self.process.stdin
        assert self.process.stdout
        with (
            contextlib.suppress(OSError),
            self.process.stdout as stdout,
            self.process.stdin as stdin,
        ):
            while request := self.requests.get():
                with contextlib.suppress(OSError):  # it has exited, as its answer will show
                    stdin.write(request)
                    stdin.flush()
                self.answers.put(stdout.readline(MAX_LINE))

    def ask(self, request: bytes, timeout: float) -> bytes:
        self.requests.put(request)
        try:
            answer = self.answers.get(timeout=timeout)
        except queue.Empty:
            raise AgentFailure(no_answer_in(timeout)) from None
        if not answer:
            self.listener.join(1)
            self.stop()
            said = b"".join(list(self.last_words)).decode(errors="replace").strip()
            raise AgentFailure(f"exited with status {self.process.returncode}, saying {said!r}")
        return answer

    def stop(self) -> None:
        """Kill it, with all that it started: the real bot may be a wrapper script's child."""
        if self.owner != os.getpid() or self.stopped:
            return
        self.stopped = True
        self.requests.put(None)
        family = []
        with contextlib.suppress(psutil.Error):
            family = psutil.Process(self.process.pid).children(recursive=True)
        if sys.platform != "win32":
            # Its group has its orphans too. macOS refuses a signal to a group that has all exited.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
        for member in family:
            with contextlib.suppress(psutil.Error):
                member.kill()
        self.process.kill()
        self.process.wait()
