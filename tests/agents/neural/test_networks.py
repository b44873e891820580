"""Torch modules and ONNX files as agents, and the export from one to the other."""

import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from onnx import helper, numpy_helper
from scipy.special import softmax
from torch import nn

from crib_agents import load, match
from crib_env import AgentFailure, BadFile, BatchEnv, CribError, Rules
from crib_env.observation import BASE_SIZE, FEATURES_SIZE
from crib_training import export


class ActorCritic(nn.Module):
    def __init__(self, size=BASE_SIZE):
        super().__init__()
        torch.manual_seed(0)
        self.features = nn.Sequential(nn.Linear(size, 16), nn.BatchNorm1d(16), nn.Dropout())
        self.actor, self.critic = nn.Linear(16, 67), nn.Linear(16, 1)

    def forward(self, observations):
        hidden = self.features(observations)
        return 10 * self.actor(hidden), self.critic(hidden)


def masked_softmax(logits, masks):
    return softmax(np.where(masks, logits, -np.inf), axis=1)


def write_linear(weight, shape=("N", BASE_SIZE), **saving):
    """A model as another framework would write it, which says nothing of cribbage."""
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["x", "w"], ["y"])],
        "linear",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(weight.astype(np.float32), "w")],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, "linear.onnx", **saving)
    return "linear.onnx"


@pytest.mark.parametrize(("size", "dtype"), [(BASE_SIZE, "float32"), (FEATURES_SIZE, "float64")])
def test_a_module_is_masked_and_played_without_dropout(seen, size, dtype):
    module = ActorCritic(size).to(getattr(torch, dtype))
    observations, masks = seen(features=size == FEATURES_SIZE)
    module.critic.eval()
    found = load(module).probabilities(observations)
    assert (module.features[2].training, module.critic.training) == (True, False)
    logits = module.eval()(torch.tensor(observations.astype(dtype)))[0].detach()
    np.testing.assert_allclose(found, masked_softmax(logits, masks), atol=1e-5)


@pytest.mark.parametrize("options", [{"last_deal": True}, {"rules": Rules(players=3)}])
def test_the_observation_options_follow_from_the_size(options):
    env = BatchEnv(8, **options)
    env.reset(seed=0)
    step = [env.step(env.sample_actions()) for _ in range(20)][-1]
    weight = np.random.default_rng(0).normal(size=(step.observation.shape[1], 67))
    module = nn.Linear(*weight.shape, bias=False)
    module.weight.data = torch.tensor(weight.T).float()
    expected = masked_softmax(step.observation @ weight, step.action_mask)
    for network in module, write_linear(weight, ("N", len(weight))):
        agent = load(network, options.get("rules"))
        np.testing.assert_allclose(agent.probabilities(step.observation), expected, atol=1e-5)
        assert match(agent, "random", 6, rules=agent.rules).games == 6


def test_a_module_is_sampled(seen):
    agent, first = load(ActorCritic()), seen()[0][0]
    agent.rng = np.random.default_rng(0)
    shares = np.bincount(agent.act(np.tile(first, (4000, 1))), minlength=67) / 4000
    assert shares.max() < 0.9
    np.testing.assert_allclose(shares, agent.probabilities(first), atol=0.03)


@pytest.mark.parametrize("module", [nn.Linear(100, 67), nn.Linear(BASE_SIZE, 52)])
def test_a_module_of_the_wrong_shape_is_refused(module):
    with pytest.raises(CribError, match=r"into logits, \(N, 67\)"):
        load(module)


def test_logits_that_are_no_numbers_are_refused(seen):
    module = nn.Linear(BASE_SIZE, 67)
    module.bias.data[60] = torch.nan
    with pytest.raises(AgentFailure, match="not finite"):
        load(module).act(seen()[0])


def test_an_export_is_one_file_that_knows_its_rules_and_plays_alike(seen):
    module, rules = ActorCritic(FEATURES_SIZE), Rules("beginner", 61)
    path = export(module, "mine.onnx", rules)
    assert list(Path().iterdir()) == [path]
    assert b"test_networks" not in path.read_bytes()
    assert module.training
    agent = pickle.loads(pickle.dumps(load("mine.onnx")))
    assert (agent.rules, agent.features) == (rules, True)
    observations = seen(rules=rules)[0]
    expected = load(module, rules).probabilities(observations)
    np.testing.assert_allclose(agent.probabilities(observations), expected, atol=1e-5)


@pytest.mark.heavy
def test_an_export_that_would_play_differently_is_refused():
    class Counting(nn.Linear):
        calls = 0

        def forward(self, observations):
            Counting.calls += 1
            return super().forward(observations) * Counting.calls

    with pytest.raises(CribError, match="differently"):
        export(Counting(BASE_SIZE, 67), "mine.onnx")
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("network", "path", "cause"),
    [("greedy", "a.onnx", "no ONNX form"), (nn.Linear(BASE_SIZE, 67), "a.pt", "must end in")],
)
def test_what_cannot_be_exported_says_why(network, path, cause):
    with pytest.raises(CribError, match=cause):
        export(network, path)


def test_an_onnx_file_from_elsewhere_is_masked(seen):
    weight = np.random.default_rng(0).normal(size=(BASE_SIZE, 67))
    observations, masks = seen()
    found = load(write_linear(weight)).probabilities(observations)
    np.testing.assert_allclose(found, masked_softmax(observations @ weight, masks), atol=1e-5)


@pytest.mark.parametrize(
    ("weight", "options", "cause"),
    [
        ((BASE_SIZE, 52), {}, r"gives \(1, 52\)"),
        ((100, 67), {"shape": ("N", 100)}, "takes 100 inputs"),
        ((BASE_SIZE, 67), {"shape": (1, BASE_SIZE)}, "dynamic first axis"),
        ((BASE_SIZE, 67), {"shape": ("N", 1, BASE_SIZE)}, "only observations"),
        ((BASE_SIZE, 67), {"save_as_external_data": True, "location": "beside"}, "other files"),
    ],
)
def test_an_onnx_file_with_wrong_shapes_or_other_files_is_refused(weight, options, cause):
    with pytest.raises(BadFile, match=cause):
        load(write_linear(np.ones(weight), **options))


@pytest.mark.parametrize("length", [0, 1000])
def test_a_cut_onnx_file_is_refused(length):
    path = Path(write_linear(np.ones((BASE_SIZE, 67))))
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(BadFile, match="damaged"):
        load(path)
