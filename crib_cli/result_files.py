"""The files that `crib eval` and `crib tournament` write."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from crib_agents import MatchResult, Tournament


class ResultFiles(NamedTuple):
    record: Path | None
    report: Path | None
    csv: Path | None
    overwrite: bool

    def check(self) -> None:
        """Before the games are played, rather than after."""
        from crib_env import CribError

        paths = [path for path in (self.record, self.report, self.csv) if path]
        if len({path.resolve() for path in paths}) < len(paths):
            raise CribError("--record, --report and --csv each need a file of their own.")
        if self.overwrite and not (self.report or self.csv):
            raise CribError("--overwrite is for --report and --csv.")
        for path in filter(None, [self.report, self.csv]):
            self._check_one(path)

    def _check_one(self, path: Path) -> None:
        from crib_env import CribError

        if path.exists() and not path.is_file():
            raise CribError(f"cannot write {path}: it is a folder or a device.")
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise CribError(f"cannot write {path}: {path.parent} is no folder that can be written.")
        if path.exists() and path.stat().st_size and not self.overwrite:
            raise CribError(f"{path} already exists. Choose another name, or give --overwrite.")

    def write(self, results: MatchResult | Tournament) -> None:
        """Each whole or not at all, and the one even if the other fails."""
        from crib_agents.arena import reports
        from crib_agents.storage import drafted

        def write(path: Path | None, render: Callable[[MatchResult | Tournament], str]) -> None:
            if path:
                self._check_one(path)  # another run may have taken the name meanwhile
                with drafted(path) as draft:
                    draft.write_text(render(results), "utf-8")

        try:
            write(self.csv, reports.as_csv)
        finally:
            write(self.report, reports.as_html)
