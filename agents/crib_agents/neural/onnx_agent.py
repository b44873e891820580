"""A network in an ONNX file, from any framework. It needs onnxruntime alone, and runs no code."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from crib_agents.neural.observation_agent import ObservationAgent, observer_of
from crib_agents.storage import opened
from crib_env.cards import ACTIONS
from crib_env.engine.jit import Array
from crib_env.errors import BadFile, CribError, needs_extra
from crib_env.rules import Rules

METADATA_KEY = "crib-env"
METADATA_VERSION = 1
INPUT_TYPES = {
    "tensor(float)": np.float32,
    "tensor(double)": np.float64,
    "tensor(float16)": np.float16,
}


def metadata(agent: ObservationAgent) -> dict[str, str]:
    """What an ONNX file says of itself, so that it plays as this agent does."""
    facts = {"version": METADATA_VERSION, "rules": agent.rules.as_json()}
    options = {name: getattr(agent, name) for name in ("features", "last_deal", "samples")}
    return {METADATA_KEY: json.dumps(facts | options)}


class _Runtime:
    """A session of onnxruntime, which other processes make again from the model's bytes."""

    def __init__(self, model: bytes) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # Its own threads would fight those of `jobs` and of a trainer, and not survive a fork.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # its errors are raised as well
        # Even from bytes, a model could take its weights from any file in the working folder.
        nowhere = "session.model_external_initializers_file_folder_path", os.devnull
        options.add_session_config_entry(*nowhere)
        self.model = model
        self.session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def __reduce__(self) -> tuple[Any, ...]:
        return _Runtime, (self.model,)


class OnnxAgent(ObservationAgent):
    """Plays a model from observations, (N, size), to logits, (N, 67): its first output.

    `rules` are for a model that does not give its own.
    """

    def __init__(self, model: bytes, rules: Rules) -> None:
        super().__init__(rules)
        self.model, self._runtime = model, _Runtime(model)
        facts = self._facts()
        if facts:
            self.rules = self.trained_for = Rules.from_json(facts["rules"])
            self.samples = facts["samples"] is True
        size = self._input_size()
        observer = observer_of(size, self.rules)
        self.features, self.last_deal = observer.features, observer.last_deal
        for option in "features", "last_deal":
            if facts and facts[option] != getattr(self, option):
                raise CribError(f"it says {option}={facts[option]}, but takes {size} inputs.")
        for rows in 1, 3:  # a shape that is declared need not be true
            shape = self.logits(np.zeros((rows, size))).shape
            if shape != (rows, ACTIONS):
                raise CribError(f"it gives {shape} for {rows} rows, and not ({rows}, {ACTIONS}).")

    def _facts(self) -> dict[str, Any]:
        text = self._runtime.session.get_modelmeta().custom_metadata_map.get(METADATA_KEY, "{}")
        facts = dict(json.loads(text))
        if facts and facts["version"] != METADATA_VERSION:
            raise CribError(f"it has format version {facts['version']}. Upgrade crib-env.")
        return facts

    def _input_size(self) -> Any:
        inputs = self._runtime.session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 2 or inputs[0].type not in INPUT_TYPES:
            found = ", ".join(f"{each.type} {each.shape}" for each in inputs) or "nothing"
            raise CribError(f"it must take only observations, as floats (N, size), not {found}.")
        rows, size = inputs[0].shape
        if isinstance(rows, int):
            raise CribError(
                f"it takes batches of just {rows}. Export it with a dynamic first axis."
            )
        return size

    def logits(self, observations: Array) -> Array:
        session = self._runtime.session
        taken, given = session.get_inputs()[0], session.get_outputs()[0]
        inputs = np.asarray(observations, INPUT_TYPES[taken.type])
        return np.asarray(session.run([given.name], {taken.name: inputs})[0])


def read_onnx(path: Path, rules: Rules) -> OnnxAgent:
    with needs_extra("onnx", "reading an ONNX file"):
        import onnxruntime  # noqa: F401

    with opened(path) as file:
        model = file.read()
    try:
        return OnnxAgent(model, rules)
    except CribError as error:
        raise BadFile(f"{path} cannot be played: {error}") from None
    except Exception as error:  # onnxruntime's errors have no base of their own
        cause = (str(error) or repr(error)).splitlines()[0]
        if os.devnull in cause:
            raise BadFile(
                f"{path} refers to other files. Export it as one, with external_data=False."
            ) from None
        raise BadFile(f"{path} is damaged, or is no ONNX model: {cause}") from None
