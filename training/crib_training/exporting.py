"""`export`: a network as one ONNX file, which plays without torch or the network's code."""

import contextlib
import logging
import os
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import torch

from crib_agents.loading import AgentLike, load
from crib_agents.neural.module_agent import ModuleAgent, evaluating
from crib_agents.neural.onnx_agent import OnnxAgent, metadata
from crib_agents.storage import write_atomically
from crib_env.agent import Agent
from crib_env.envs.batch import BatchEnv
from crib_env.errors import CribError
from crib_env.rules import RulesLike

TOLERANCE = 0.01  # of a probability: far more than rounding gives, even in half precision


def export(
    network: AgentLike,
    path: str | os.PathLike[str],
    rules: RulesLike | None = None,
    *,
    features: bool | None = None,
) -> Path:
    """Write an ONNX file that plays as `load(network, rules)` does, and give its path.

    `network` is a torch module from observations to logits, a Stable-Baselines3 model or zip, or
    a run that trained your own network. The file holds the rules, the observation options and
    any `VecNormalize`. `features` is for a module that could run both with and without them.
    """
    path = Path(path)
    if path.suffix.lower() != ".onnx":
        raise CribError(f"{path} must end in .onnx, for `load` to know it.")
    agent: Agent
    if isinstance(network, torch.nn.Module):
        agent = ModuleAgent(network, rules or "standard", features)
    else:
        agent = load(network, rules)
    if not isinstance(agent, ModuleAgent | OnnxAgent):
        raise CribError(
            f"{agent.name} is no torch module or Stable-Baselines3 model, so it has no ONNX form."
        )
    if features not in (None, agent.features):
        raise CribError(f"{agent.name} has features={agent.features}, and that cannot change.")

    model = onnx.load_from_string(agent.model) if isinstance(agent, OnnxAgent) else _traced(agent)
    onnx.helper.set_model_props(model, metadata(agent))
    exported = OnnxAgent(model.SerializeToString(), agent.rules)
    _check_alike(agent, exported)
    write_atomically(path, exported.model)
    return path


def _traced(agent: ModuleAgent) -> onnx.ModelProto:
    example = np.zeros((2, agent.observer.size), np.float32)
    try:
        with _tracing(), evaluating(agent.module), torch.no_grad():
            program = torch.onnx.export(
                agent.module,
                (agent.inputs(example),),
                input_names=["observations"],
                output_names=["logits"],
                dynamic_shapes=({0: "N"},),
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0]
        raise CribError(f"torch cannot export {agent.name}: {cause}") from error
    assert program
    model: onnx.ModelProto = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the user's folders and source lines
    return model


@contextlib.contextmanager
def _tracing() -> Iterator[None]:
    """Without the exporter's chatter, or distributions' checks, which branch on the data."""
    logger, distribution = logging.getLogger("torch.onnx"), torch.distributions.Distribution
    level, validates = logger.level, distribution._validate_args
    logger.setLevel(logging.ERROR)
    distribution.set_default_validate_args(False)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
        distribution.set_default_validate_args(validates)


def _check_alike(agent: ModuleAgent | OnnxAgent, exported: OnnxAgent) -> None:
    """Tracing keeps one path through a network's code, so compare the two on real positions."""
    games = BatchEnv(32, rules=agent.rules, features=agent.features, last_deal=agent.last_deal)
    step = games.reset(seed=0)
    for _ in range(24):  # into the second deal, at any table
        wanted, found = (
            torch.tensor(each.logits(step.observation)).float().softmax(1)
            for each in (agent, exported)
        )
        if not (wanted - found).abs().max() < TOLERANCE:
            raise CribError(
                f"{agent.name} would play differently as ONNX. It must give finite logits that "
                "depend on the observation alone."
            )
        step = games.step(games.sample_actions())
