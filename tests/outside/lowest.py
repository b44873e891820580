"""Prints pip constraints that hold each library that users install at its lower bound."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
extras = [each for name, each in project["optional-dependencies"].items() if name != "dev"]
for requirements in project["dependencies"], *extras:
    for requirement in requirements:
        name, lowest = requirement.split(">=")
        print(f"{name}=={lowest}")
