"""Stable-Baselines3 models with an MLP policy, read without unpickling anything in them."""

import io
import json
import re
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from crib_agents.neural.layers import NUMPY, Weights, hidden_sizes, layer_shapes, perceptron
from crib_agents.neural.policy_agent import ObservationAgent
from crib_agents.storage import check_fits, opened
from crib_env.cards import ACTIONS
from crib_env.engine.jit import Array
from crib_env.errors import BadFile, needs_extra
from crib_env.observation import BASE_SIZE, FEATURES_SIZE
from crib_env.rules import Rules

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "Tanh": np.tanh,
    "ReLU": NUMPY.relu,
    "LeakyReLU": lambda x: np.maximum(x, 0.01 * x),
    "ELU": lambda x: np.where(x > 0, x, np.expm1(x.clip(max=0))),
    "SiLU": lambda x: x * (1 + np.tanh(x / 2)) / 2,
}
_PARTS = "mlp_extractor.policy_net.", "mlp_extractor.value_net.", "action_net.", "value_net."


class SB3Agent(ObservationAgent):
    def __init__(self, weights: Weights, activation: str, rules: Rules) -> None:
        super().__init__(rules)
        self.weights, self.activation = weights, activation
        self.features = len(weights["mlp.0.weight"]) == FEATURES_SIZE

    def logits(self, observations: Array) -> Array:
        ops = NUMPY._replace(relu=ACTIVATIONS[self.activation])
        logits: Array = perceptron(self.weights, "mlp", observations.astype(np.float32), ops)
        return logits


def read_sb3(path: Path, rules: Rules) -> SB3Agent:
    with needs_extra("train", "reading a Stable-Baselines3 model"):
        import torch

    with opened(path) as file:
        content = file.read()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_fits("unpacked, it", sum(member.file_size for member in archive.infolist()))
            arguments = dict(json.loads(archive.read("data")).get("policy_kwargs", {}))
            tensors = torch.load(io.BytesIO(archive.read("policy.pth")), "cpu", weights_only=True)
        state = {str(name): tensor.float().numpy() for name, tensor in tensors.items()}
    except Exception as error:  # zipfile, zlib, json and torch each have several of their own
        cause = (str(error) or repr(error)).splitlines()[0]
        raise BadFile(f"{path} is damaged, or is no Stable-Baselines3 model: {cause}") from None

    activation = re.sub(r".*\.|'>", "", str(arguments.get("activation_fn", "Tanh")))
    if activation not in ACTIVATIONS:
        raise BadFile(f"{path} uses {activation}. Supported: {', '.join(ACTIVATIONS)}.")
    custom = "features_extractor_class" in arguments
    if (
        custom
        or "action_net.bias" not in state
        or not all(name.startswith(_PARTS) for name in state)
    ):
        raise BadFile(f"{path} is not a PPO, MaskablePPO or A2C model with a plain MlpPolicy.")
    layers = [name.removesuffix("bias") for name in state if re.match(f"{_PARTS[0]}.*bias", name)]
    weights = {}
    for number, layer in enumerate([*layers, "action_net."]):
        weights[f"mlp.{number}.weight"] = state.get(layer + "weight", np.zeros(0)).T
        weights[f"mlp.{number}.bias"] = state[layer + "bias"]
    sizes = [*hidden_sizes(weights, "mlp"), ACTIONS]
    fitting = [layer_shapes("mlp", [inputs, *sizes]) for inputs in (BASE_SIZE, FEATURES_SIZE)]
    if {name: array.shape for name, array in weights.items()} not in fitting:
        raise BadFile(f"{path} was trained on other observations or actions than cribbage's.")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise BadFile(f"{path} holds weights that are not finite.")
    return SB3Agent(weights, activation, rules)
