"""Writes the API reference, from the docstrings, into the folder given: `make docs`."""

import sys
from pathlib import Path

import pdoc

import crib_training

MODULES = "crib_env", "crib_env.single", "crib_env.openspiel", "crib_agents", "crib_training"

# This package imports its names on first use, and pdoc sees only those that are already there.
vars(crib_training).update({name: getattr(crib_training, name) for name in crib_training.__all__})
pdoc.render.configure(docformat="google")
pdoc.pdoc(*MODULES, output_directory=Path(sys.argv[1]))
