"""What a kind of agent must say to be kept in an agent file."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from crib_agents.storage import Contents, Migrations
from crib_env.agent import Agent
from crib_env.engine.jit import Array
from crib_env.errors import CribError
from crib_env.rules import Rules


class StoredAgent(Agent):
    """An agent that has a file. Its class also needs a line in `agent_files.KINDS`."""

    migrations: ClassVar[Migrations] = {}

    def to_file(self) -> Contents:
        """Its arrays, and whatever else `from_file` needs in the header. The rules go anyway."""
        raise NotImplementedError

    @classmethod
    def from_file(cls, contents: Contents, rules: Rules) -> Self:
        """The agent, from today's version. The file may be anyone's, so check everything.

        A `CribError` ends the sentence "FILE is no usable agent: ...".
        """
        raise NotImplementedError


def check_weights(weights: Mapping[str, Array], shapes: Mapping[str, Any]) -> None:
    if shapes != {name: array.shape for name, array in weights.items()}:
        raise CribError("its weights do not fit its kind of network.")
    if not all(each.dtype == np.float32 and np.isfinite(each).all() for each in weights.values()):
        raise CribError("its weights are not finite 32-bit numbers.")
