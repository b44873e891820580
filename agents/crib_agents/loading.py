"""`load`: the one function that turns a name, a file or a function into an agent."""

import copy
import hashlib
import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from crib_agents.agent_files import read_agent
from crib_agents.built_in import MAKERS, built_in, is_built_in
from crib_agents.neural.module_agent import ModuleAgent, is_module
from crib_agents.neural.onnx_agent import read_onnx
from crib_agents.neural.sb3 import from_sb3_model, is_sb3_model, read_sb3
from crib_agents.program import check_timeout
from crib_agents.protocol import ProgramAgent
from crib_agents.storage import AGENT_FILE, ONNX_FILE
from crib_env.agent import Agent, FunctionAgent
from crib_env.errors import BadFile, CribError, unknown
from crib_env.rules import Rules, RulesLike, as_rules
from crib_env.user_code import separate_copy

type AgentLike = Any  # a name, a path, an agent, a class, or a policy of the user's own
type FilesRead = dict[tuple[Path, Rules], Agent]

# By suffix. A file that knows its own rules has no use for those that it is given.
READERS: dict[str, Callable[[Path, Rules], Agent]] = {
    ".safetensors": lambda path, rules: read_agent(path),
    ".onnx": read_onnx,
    ".zip": read_sb3,
}
_CODE = re.compile(r"(?P<source>.+\.py|\w+(\.\w+)*):(?P<attribute>\w+)")
# While this is set, a file is read only if it is not there yet, whoever's code calls `load`.
FILES_READ: ContextVar[FilesRead | None] = ContextVar("files_read", default=None)


def load(
    agent: AgentLike, rules: RulesLike | None = None, *, timeout: float | None = None
) -> Agent:
    """An agent that plays by `rules`: by default those it was trained for, or else the standard.

    `timeout` is how many seconds an `exec:` program may take over one request; by default 60.
    """
    wanted = None if rules is None else as_rules(rules)
    if isinstance(agent, str):
        loaded = _by_name(agent.strip(), wanted or Rules())
        loaded.name = agent.removeprefix("builtin:")
    elif isinstance(agent, os.PathLike):
        loaded = _from_file(os.fspath(agent), wanted or Rules())
        loaded.name = os.fspath(agent)
    else:
        loaded = _from_object(agent, wanted or Rules())
    if timeout is not None:
        check_timeout(timeout)
        if not isinstance(loaded, ProgramAgent):
            raise CribError(f"{loaded.name} is no exec: program. Give `timeout` to `match`.")
        loaded = copy.copy(loaded)
        loaded.timeout = timeout
    return loaded.under(wanted or loaded.rules)


def may_run_code(name: str) -> bool:
    """Such a name must come from the user, and never from a file that could be anyone's."""
    name = name.strip()
    return name.startswith("exec:") or _as_code(name) is not None


def _as_code(name: str) -> re.Match[str] | None:
    """The parts of a name such as file.py:name or module:name."""
    if is_built_in(name) or name.startswith(("exec:", "builtin:")):
        return None
    return _CODE.fullmatch(name)


def is_made_afresh(agent: AgentLike) -> bool:
    """Whether each `load` runs the user's code again, and so gives an agent of its own."""
    if not isinstance(agent, str):
        return isinstance(agent, type)
    code = _as_code(agent.strip())
    return bool(code and code["source"] not in sys.modules and not os.path.isdir(agent))  # noqa: PTH112


def _from_object(policy: Any, rules: Rules) -> Agent:
    if isinstance(policy, type):
        try:
            policy = policy()
        except Exception as error:
            raise CribError(f"cannot make an agent by {policy.__name__}(): {error!r}") from error
    if is_module(policy):
        return ModuleAgent(policy, rules)
    if is_sb3_model(policy):
        return from_sb3_model(policy, rules)
    return policy if isinstance(policy, Agent) else FunctionAgent(policy, rules)


def _by_name(name: str, rules: Rules) -> Agent:
    if is_built_in(name):
        if os.path.isdir(name) and _agent_file_in(Path(name)).is_file():  # noqa: PTH112
            raise CribError(
                f"{name!r} is both a built-in agent and a run folder here. "
                f"Say ./{name} for yours, or builtin:{name} for the built-in."
            )
        return built_in(name, rules)
    kind, colon, rest = name.partition(":")
    if colon and kind == "builtin":
        if not is_built_in(rest):
            raise unknown("built-in agent", rest, MAKERS)
        return built_in(rest, rules)
    if colon and kind == "exec":
        return ProgramAgent(rest, rules)
    if (code := _as_code(name)) and not os.path.isdir(name):  # noqa: PTH112
        return _from_code(code["source"], code["attribute"], rules)
    return _from_file(name, rules)


def _from_file(name: str, rules: Rules) -> Agent:
    if (files := FILES_READ.get()) is None:
        return _read_file(name, rules)
    if (key := (Path(name).absolute(), rules)) not in files:
        files[key] = _read_file(name, rules)
    return separate_copy(files[key])


def _read_file(name: str, rules: Rules) -> Agent:
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    if name and os.path.isdir(path):  # noqa: PTH112
        path = _agent_file_in(path)
    if reader := READERS.get(path.suffix.lower()):
        agent = reader(path, rules)
        agent.fingerprint, agent.may_hang = _digest(path), False
        return agent
    if path.suffix == ".py":
        raise CribError(f"say which agent or function in the file, as in {name}:my_agent.")
    if len(path.parts) > 1 or path.suffix or "\\" in name:
        raise BadFile(f"{name} is not a run folder, or a file ending in {', '.join(READERS)}.")
    raise unknown("agent", name, MAKERS)


def _agent_file_in(run: Path) -> Path:
    if (run / ONNX_FILE).is_file() and not (run / AGENT_FILE).is_file():
        return run / ONNX_FILE
    return run / AGENT_FILE


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def users_object(name: str) -> Any:
    """What `file.py:name` or `module:name` stands for, as it is. This runs the user's code."""
    if not (code := _CODE.fullmatch(name.strip())):
        raise CribError(f"{name!r} names no code. Write it as file.py:Name or module:Name.")
    try:
        return getattr(_import(code["source"]), code["attribute"])
    except (Exception, SystemExit) as error:
        raise CribError(f"cannot load {name}: {error!r}") from error


def _from_code(source: str, attribute: str, rules: Rules) -> Agent:
    """Import the user's own code, which is the one kind of agent that is meant to run code."""
    try:
        module = _import(source)
        found = getattr(module, attribute)
        found = found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        raise CribError(f"cannot load {source}:{attribute}: {error!r}") from error
    if isinstance(found, str | os.PathLike):
        raise CribError(f"{source}:{attribute} is text, not an agent or a function.")
    agent = copy.copy(_from_object(found, rules))  # it is about to be named
    if file := getattr(module, "__file__", None):
        agent.fingerprint = _digest(Path(file))
    return agent


def _import(source: str) -> Any:
    """A module that the user has not imported is run afresh, so two loads share no globals."""
    is_file = source.endswith(".py")
    path = Path(source).expanduser().resolve()
    beside = str(path.parent if is_file else Path.cwd())
    if beside not in sys.path:
        sys.path.insert(0, beside)  # so that it can import its neighbours, as under `python`
    if not is_file:
        found = None if source in sys.modules else importlib.util.find_spec(source)
        if not (found and found.origin and found.origin.endswith(".py")):
            return importlib.import_module(source)
        path = Path(found.origin)
    name = f"{path.stem if is_file else source}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    # Not through the loader, whose cached bytecode misses an edit made within a second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
