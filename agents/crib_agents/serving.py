"""The bot's side of the protocol, for any agent."""

import contextlib
import functools
import json
from collections.abc import Callable, Iterator
from typing import IO, Any

import numpy as np

from crib_agents.loading import AgentLike, load
from crib_agents.program import MAX_LINE
from crib_env.agent import Agent, CannotPlay, checked_actions, checked_probabilities
from crib_env.cards import action_cards, card_names
from crib_env.errors import CribError
from crib_env.rules import Rules, as_rules
from crib_env.user_code import global_generators_seeded
from crib_env.view import View


def serve(
    agent: AgentLike, requests: IO[bytes], answers: IO[str], rng: np.random.Generator
) -> None:
    """Answer requests until they end. One that cannot be played is answered with an error."""
    with (
        _seating(agent) as agent_for,
        global_generators_seeded(int(rng.spawn(1)[0].integers(2**32))),
    ):
        for line in _lines(requests):
            answer: dict[str, Any] = {}
            try:
                request = _parse(line)
                if "id" in request:
                    answer["id"] = request["id"]
                answer |= _answer(request, agent_for, rng)
            except CribError as error:
                answer["error"] = str(error)
            print(json.dumps(answer), file=answers, flush=True)


@contextlib.contextmanager
def _seating(agent: AgentLike) -> Iterator[Callable[[Rules], Agent]]:
    """Gives a function that seats the agent under a request's rules."""
    try:
        loaded = load(agent)
    except CannotPlay:  # a name such as `equilibrium`, which is for other games than the usual one
        loaded = None
    if loaded and (loaded.last_deal or loaded.initial_state(1) is not None):
        raise CribError(
            f"{loaded.name} follows a game, and the bot protocol gives single positions."
        )
    with loaded or contextlib.nullcontext():
        yield functools.cache(lambda rules: load(loaded or agent, rules))


def _lines(requests: IO[bytes]) -> Iterator[bytes]:
    """Those that are not blank. One that is too long is cut short, and its rest is skipped."""
    while line := requests.readline(MAX_LINE + 1):
        rest = line
        while len(rest) > MAX_LINE and not rest.endswith(b"\n"):
            rest = requests.readline(MAX_LINE + 1)
        if len(line) > MAX_LINE or line.strip():
            yield line


def _parse(line: bytes) -> dict[str, Any]:
    if len(line) > MAX_LINE:
        raise CribError(f"the request is over the limit of {MAX_LINE >> 20} MB.")
    try:
        request = json.loads(line)
        json.dumps(request.get("id") if isinstance(request, dict) else None, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise CribError(f"the request is not one line of JSON: {error}.") from None
    if not isinstance(request, dict):
        raise CribError('a request is an object, such as {"views": [...]}.')
    return request


def _answer(
    request: dict[str, Any], agent_for: Callable[[Rules], Agent], rng: np.random.Generator
) -> dict[str, Any]:
    named, wants_chances = request.get("rules", {}), request.get("probabilities", False)
    rules = as_rules(named) if isinstance(named, str) else Rules.from_json(named)
    if not isinstance(wants_chances, bool):
        raise CribError(f"`probabilities` must be true or false, not {wants_chances!r:.40}.")
    if not isinstance(request.get("views"), list):
        raise CribError("a request needs `views`, a list of positions.")
    views = []
    for number, described in enumerate(request["views"], 1):
        try:
            views.append(View.from_json(described, rules))
        except CribError as error:
            raise CribError(f"view {number}: {error}") from None
    if not views:
        return {"moves": []}

    agent = agent_for(rules)
    records, _ = agent.read(views)
    actions = checked_actions(agent, records, rng).tolist()
    answer: dict[str, Any] = {"moves": list(map(_move, views, actions, strict=True))}
    if wants_chances and agent.states_probabilities:
        table = checked_probabilities(agent, records).tolist()
        answer["probabilities"] = [
            {_move(view, action): chance for action, chance in enumerate(row) if chance}
            for view, row in zip(views, table, strict=True)
        ]
    return answer


def _move(view: View, action: int) -> str:
    return card_names(action_cards(view.hand, action))
