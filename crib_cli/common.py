"""Options and printing that several commands share."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Any

from typer import Option

RuleSet = Annotated[
    str, Option("--rules", help="standard, beginner, pegging-2, pegging-3 or pegging-4.")
]
Target = Annotated[int | None, Option(help="The score that wins; 121.")]
Players = Annotated[int | None, Option(help="2, 3, or 4 in two partnerships.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
INTERRUPTED = 130


def say(*things: Any, **style: Any) -> None:
    """Text is never read as markup, so names stay as they are."""
    from rich.console import Console

    console = Console(markup=False, highlight=False, emoji=False)
    style.setdefault("soft_wrap", not console.is_terminal)
    console.print(*things, **style)


def say_json(value: Any) -> None:
    print(json.dumps(value))


def say_table(headings: Sequence[str], rows: Iterable[Sequence[Any]], left: int = 1) -> None:
    """The first `left` columns are words, and the rest figures."""
    from rich import box
    from rich.table import Table

    from crib_env.errors import printable

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for place, heading in enumerate(headings):
        table.add_column(
            printable(heading), justify="left" if place < left else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(printable(cell) if isinstance(cell, str) else cell for cell in row))
    say(table, soft_wrap=False)


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[..., None]]:
    """Gives a function of the share done and a note.

    The bar is on standard error, and so is anything that an agent prints meanwhile.
    """
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeRemainingColumn,
    )

    console = Console(stderr=True)
    columns = label, BarColumn(20), TaskProgressColumn(), TimeRemainingColumn()
    note = TextColumn("{task.description}", markup=False)
    hidden = not console.is_terminal
    with (
        contextlib.redirect_stdout(sys.stderr),
        Progress(
            *columns, note, console=console, transient=True, disable=hidden, refresh_per_second=4
        ) as bar,
    ):
        task = bar.add_task("", total=1)
        yield lambda done, note="": bar.update(task, completed=done, description=note)
