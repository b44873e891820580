"""A bot for `exec:python examples/bot.py`. It throws its two highest cards, and lays its lowest."""

import json
import sys

for line in sys.stdin:
    moves = [
        " ".join(view["hand"][-2:]) if view["starter"] is None else view["legal"][0]
        for view in json.loads(line)["views"]
    ]
    print(json.dumps({"moves": moves}), flush=True)
