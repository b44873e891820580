"""An agent as it entered a match or tournament: read once, and then copied for each seat."""

import contextlib
import copy
import functools
import uuid
from collections.abc import Iterator
from typing import Any

from crib_agents.loading import FILES_READ, AgentLike, FilesRead, is_made_afresh, load
from crib_env.agent import Agent
from crib_env.errors import CribError
from crib_env.rules import Rules


class Entrant:
    """Gives copies that share no memory, since the games of a set show each other's hidden cards.

    A worker is sent the loaded agent, so a file that is replaced in mid-match changes nothing.
    A user's code is run again for each copy instead, which separates its globals too. That may be
    long after it entered, so the agent files that it loaded are kept, and sent with it.
    """

    def __init__(self, agent: AgentLike, rules: Rules, name: str | None = None) -> None:
        self.recipe = agent if is_made_afresh(agent) else None
        self.files: FilesRead | None = {} if self.recipe else None
        with FILES_READ.set(self.files):
            loaded = load(agent, rules)
        self.rules, self.name = rules, loaded.name if name is None else name
        self.fingerprint, self.token = loaded.fingerprint, uuid.uuid4()
        self.original = None if self.recipe else loaded
        self.copies = [loaded] if self.recipe else []

    @classmethod
    def of(cls, agent: AgentLike, rules: Rules) -> Entrant:
        return agent if isinstance(agent, cls) else cls(agent, rules)

    def _new_copy(self) -> Agent:
        if self.original is not None:
            return self.original.separate()
        with FILES_READ.set(self.files):
            agent = load(self.recipe, self.rules)
        if agent.fingerprint != self.fingerprint:
            raise CribError(f"the code of {self.name} was changed during play.")
        return agent

    @contextlib.contextmanager
    def seated(self, seats: int) -> Iterator[list[Agent]]:
        """So many separate copies, which release what they hold afterwards."""
        try:
            while len(self.copies) < seats:
                self.copies.append(self._new_copy())
            named = [copy.copy(each) if each is self.original else each for each in self.copies]
            for each in named:
                each.name = self.name
            yield named[:seats]
        finally:
            self.release()

    def release(self) -> None:
        for each in self.copies:
            if each is not self.original:  # which is the caller's to close
                each.close()
        # Code may read a checkpoint as it loads, so its copies stay, unless closing ends them.
        if not self.recipe or any(each.writes("close") for each in self.copies):
            self.copies.clear()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"copies": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, copies=_kept_by_this_worker(state["token"]))


@functools.lru_cache(8)
def _kept_by_this_worker(token: uuid.UUID) -> list[Agent]:
    return []
