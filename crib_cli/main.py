"""The list of commands, and how any of them ends when something is wrong."""

import atexit
import functools
import gc
import io
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Any

import typer

from crib_cli import arena, teach, train
from crib_cli.bench.command import bench
from crib_cli.exploit import exploit
from crib_cli.play.command import play
from crib_cli.solve import solve


def _tell_of_compiling() -> None:
    from numba.core import event

    class Notice(event.Listener):  # type: ignore[misc]
        given = False

        def on_start(self, started: Any) -> None:
            if not self.given and started.data["dispatcher"].py_func.__module__.startswith("crib_"):
                self.given = True
                print("Compiling, which takes some seconds the first time.", file=sys.stderr)

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Notice())


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        from crib_env.errors import CribError, plain_interrupts, printable

        def complain(kind: str, message: object) -> None:
            print(f"{kind}: {printable(str(message))}", file=sys.stderr)

        if sys.stderr.isatty():  # for someone waiting: a log is the same whatever is in the cache
            _tell_of_compiling()
        try:
            with plain_interrupts(), warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: complain("warning", message)
                command(**arguments)
        except BrokenPipeError:
            raise  # Typer ends quietly on this
        except (CribError, OSError) as error:
            named = isinstance(error, OSError) and error.filename
            complain("error", f"{error.filename}: {error.strerror}." if named else error)  # type: ignore[union-attr]
            raise typer.Exit(1) from None

    return run


app = typer.Typer(
    help="Cribbage for reinforcement learning: train agents, compare them, and play them.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
COMMANDS: dict[str, Callable[..., None]] = {
    "train": train.train,
    "compare": train.compare,
    "eval": arena.evaluate,
    "tournament": arena.tournament,
    "exploit": exploit,
    "solve": solve,
    "play": play,
    "score": teach.score,
    "hint": teach.hint,
    "review": teach.review,
    "replay": teach.replay,
    "serve": arena.serve,
    "expert-tables": train.expert_tables,
    "bench": bench,
}
for name, command in COMMANDS.items():
    app.command(name)(_guarded(command))


def _skip_the_last_collection() -> None:
    """Importing Numba makes many objects, and collecting them at exit would only waste time."""
    if "triton" not in sys.modules:  # torch brings it, and it would list its own objects as leaks
        gc.freeze()


def main() -> None:
    for stream in sys.stdin, sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe or a file its old code page, which has no suits.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that bots are stopped too
    atexit.register(_skip_the_last_collection)
    app(prog_name="crib")
