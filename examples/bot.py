"""A bot for `exec:python examples/bot.py`. It throws its highest cards, and lays its lowest."""

import json
import sys

for line in sys.stdin:
    moves = [
        " ".join(view["hand"][4:]) if len(view["hand"]) > 4 else view["legal"][0]
        for view in json.loads(line)["views"]
    ]
    print(json.dumps({"moves": moves}), flush=True)
