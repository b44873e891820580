import json

import pytest

from crib_training.settings import METHODS, settings_class
from playing import ROOT


@pytest.mark.parametrize("method", METHODS)
def test_every_setting_is_listed_with_its_default(method):
    pages = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    for name, field in settings_class(method).model_fields.items():
        default = "" if field.default is None else f"`{json.dumps(field.default)}`"
        assert name == "method" or f"| `{name}` | {default} | {field.description} |" in pages
