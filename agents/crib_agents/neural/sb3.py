"""Stable-Baselines3 models as agents: live ones, and zips, of which nothing is unpickled.

Each takes its most likely legal action, as `predict(deterministic=True)` does.
"""

import base64
import contextlib
import io
import json
import pickletools
import re
import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from crib_agents.neural.module_agent import ModuleAgent
from crib_agents.neural.observation_agent import observer_of
from crib_agents.storage import check_fits, opened
from crib_env.engine.jit import Array
from crib_env.errors import BadFile, CribError, needs_extra
from crib_env.observation import BASE_SIZE, read_observations
from crib_env.rules import PEGGING_GAMES, TABLES, Rules

STOCK_POLICIES = "stable_baselines3.common.policies", "sb3_contrib.common.maskable.policies"
ACTIVATIONS = "Tanh ReLU ReLU6 LeakyReLU ELU CELU SELU GELU SiLU Mish Sigmoid Softplus".split()
_ACTIVATION = re.compile(r"<class 'torch\.nn\.modules\.activation\.(\w+)'>")
_STOCK_WEIGHT = re.compile(
    r"(mlp_extractor\.(policy|value)_net\.\d*[02468]|action_net|value_net)\."
)
_THE_WAY = (
    "In Python, give the live model to crib_agents.load, or write one file for it with "
    "crib_training.export(model, 'mine.onnx')."
)


def is_sb3_model(thing: object) -> bool:
    base = sys.modules.get("stable_baselines3.common.base_class")
    return bool(base and isinstance(thing, base.BaseAlgorithm))


def from_sb3_model(model: Any, rules: Rules) -> ModuleAgent:
    """An agent that plays through the model's own policy, and its `VecNormalize`."""
    from crib_agents.neural.sb3_policy import PolicyLogits

    name, module = type(model).__name__, PolicyLogits(model)
    try:
        if hasattr(model.policy, "lstm_actor"):
            raise CribError("it has memory. Wrap it in a class with `initial_state` and `act`.")
        shape = model.observation_space.shape
        size = shape[0] if shape and len(shape) == 1 else shape
        raw = model._last_obs if module.statistics is None else model._last_original_obs
        lost_normaliser = model._last_original_obs is not None and not model.get_vec_normalize_env()
        agent = _agent(module, size, raw, rules)
        if _were_changed(raw, lost_normaliser):
            raise CribError(
                "a wrapper that it does not have changed its observations. If that was "
                "VecNormalize, load the model with `env=VecNormalize.load(FILE, env)`."
            )
    except CribError as error:
        raise CribError(f"this {name} model cannot be played: {error}") from None
    agent.name = name
    return agent


def _agent(module: Any, size: object, last_seen: Array | None, rules: Rules) -> ModuleAgent:
    learned = None if last_seen is None else _game_of(last_seen, rules)
    observer = observer_of(size, learned or rules)
    agent = ModuleAgent(module, observer.rules, observer.features, observer.last_deal)
    agent.trained_for, agent.samples = learned, False
    return agent


def _game_of(last_seen: Array, asked: Rules) -> Rules | None:
    """The game that gives a model's last observations, though not its target or scoring table."""
    games = [*map(Rules, PEGGING_GAMES), *(Rules(players=players) for players in TABLES)]
    for rules in asked, *games:
        with contextlib.suppress(CribError):
            read_observations(last_seen, rules)
            return rules if rules != asked or asked.pegging_only else None
    return None


def _were_changed(last_seen: Array | None, lost_normaliser: bool) -> bool:
    """Whether a model learned from other observations than the game's, whose flags are 0 or 1.

    Without any to go by, a `VecNormalize` that is no longer there may have changed them.
    """
    if last_seen is None:
        return lost_normaliser
    return not np.isin(last_seen[:, :BASE_SIZE], (0, 1)).all()


def read_sb3(path: Path, rules: Rules) -> ModuleAgent:
    """The agent in a zip, if the zip says all that is needed to play it as it was trained."""
    with needs_extra("train", "reading a Stable-Baselines3 model"):
        import torch

    with opened(path) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                check_fits("unpacked, it", sum(member.file_size for member in archive.infolist()))
                facts, pickled = json.loads(archive.read("data")), archive.read("policy.pth")
            weights = torch.load(io.BytesIO(pickled), "cpu", weights_only=True)
            agent = _stock_agent(facts, weights, rules)
        except CribError as error:
            raise BadFile(f"{path} cannot be played: {error}") from None
        except Exception as error:  # zipfile, zlib, json and torch each have several of their own
            cause = (str(error) or repr(error)).splitlines()[0]
            raise BadFile(f"{path} is damaged, or is no Stable-Baselines3 model: {cause}") from None
    agent.may_hang = False
    return agent


def _stock_agent(facts: dict[str, Any], weights: dict[str, Any], rules: Rules) -> ModuleAgent:
    network = _stock_network(facts, weights)
    size = network[0].in_features
    last_seen = _last_observations(facts, size)
    agent = _agent(network, size, last_seen, rules)
    if _were_changed(last_seen, facts.get("_last_original_obs") is not None):
        raise CribError(
            "it was trained under VecNormalize or another wrapper of observations, which a zip "
            f"leaves out. {_THE_WAY}"
        )
    return agent


def _stock_network(facts: dict[str, Any], weights: dict[str, Any]) -> Any:
    """The actor of an MlpPolicy. A custom policy's layers may have the same names, and differ."""
    import torch

    arguments = facts["policy_kwargs"]
    extractor = arguments.get("features_extractor_class", "stable_baselines3.FlattenExtractor")
    if (
        facts["policy_class"]["__module__"] not in STOCK_POLICIES
        or not re.search(r"\bstable_baselines3\..*FlattenExtractor", extractor)
        or not all(_STOCK_WEIGHT.match(name) for name in weights)
    ):
        raise CribError(f"it is not PPO, MaskablePPO or A2C with the stock MlpPolicy. {_THE_WAY}")
    named = _ACTIVATION.fullmatch(arguments.get("activation_fn", str(torch.nn.Tanh)))
    if not named or named[1] not in ACTIVATIONS:
        raise CribError(f"its activation is none of {', '.join(ACTIVATIONS)}. {_THE_WAY}")
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise CribError("its weights are not finite.")

    hidden = [name for name in weights if re.match(r"mlp_extractor\.policy_net.*weight", name)]
    layers = []
    for name in [*hidden, "action_net.weight"]:
        weight, bias = weights[name], weights[name.removesuffix("weight") + "bias"]
        # Made without weights, since drawing some would move the user's random generator on.
        layer = torch.nn.Linear(weight.shape[1], weight.shape[0], device="meta")
        layer.load_state_dict({"weight": weight, "bias": bias}, assign=True)
        layers += [layer, getattr(torch.nn, named[1])()]
    return torch.nn.Sequential(*layers[:-1]).eval()


def _last_observations(facts: dict[str, Any], size: int) -> Array | None:
    """(envs, size): what the policy saw last. Its pickle is only searched, for the raw bytes."""
    if facts.get("_last_obs") is None:
        return None
    steps = pickletools.genops(base64.b64decode(facts["_last_obs"][":serialized:"]))
    raw = max((value for _, value, _ in steps if isinstance(value, bytes | bytearray)), key=len)
    width = len(raw) // (facts["n_envs"] * size)
    return np.frombuffer(raw, np.int8 if width == 1 else f"f{width}").reshape(-1, size)
