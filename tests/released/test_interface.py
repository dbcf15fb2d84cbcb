"""Each JSON file here records a release. Never edit one: programs were written against it."""

import json
from pathlib import Path

import pytest

from tests.released import interface

RELEASES = {
    path.stem: json.loads(path.read_text()) for path in Path(__file__).parent.glob("*.json")
}
COMMANDS = [(version, name) for version in RELEASES for name in RELEASES[version]["commands"]]


def positional(parameters):
    return [name for name, kind in parameters.items() if kind.startswith("positional")]


@pytest.mark.parametrize("version", RELEASES)
@pytest.mark.parametrize("module", interface.MODULES)
def test_every_released_call_still_fits(version, module):
    if module != "coarsen":
        pytest.importorskip(module.removeprefix("coarsen."))
    today = interface.functions(module)
    for function, released in RELEASES[version]["modules"][module].items():
        present = today[function]
        assert positional(present)[: len(positional(released))] == positional(released), function
        assert released.keys() <= present.keys(), function
        for name, kind in present.items():
            if kind.endswith("needed") or " = " in released.get(name, ""):
                assert kind == released.get(name), f"{function}: {name}"


@pytest.mark.parametrize(("version", "command"), COMMANDS)
def test_every_released_command_line_still_fits(version, command):
    released, present = RELEASES[version]["commands"][command], interface.commands()[command]
    assert {name for name in present if present[name]["needed"]} <= {
        name for name in released if released[name]["needed"]
    }
    for name, then in released.items():
        now = present[name]
        assert now["switch"] == then["switch"], name
        assert now["many"] >= then["many"], name
        # A flag with no list of choices takes any word, and checks it later.
        assert not now["choices"] or set(now["choices"]) >= set(then["choices"] or [None]), name
