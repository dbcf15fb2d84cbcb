"""What is kept of masked values, and what an append can put back."""

import pytest

from coarsen.core.messages import Messages
from coarsen.joining.hiding import restore, trace_hidden


def restored(raw, masked, new):
    old = Messages.of({"text": [masked]})
    hidden = trace_hidden(Messages.of({"text": [raw]}), old, b"key")
    both = Messages.of({"text": [masked, new], "hidden": [*hidden, None]})
    return restore(both, [0, 2], b"key")[0].values("text")[0], hidden[0]


@pytest.mark.parametrize(
    ("value", "placeholder", "new"),
    [
        ("Ana Brevik", "<name>", "BREVIK, ana"),
        ("@AnaBrevik_7", "<name_2>", "hi Ana of 7 brevik road"),
        ("प्रिया", "<name>", "धन्यवाद प्रिया"),
        ("田中", "<name>", "ありがとう田中さん"),
        ("+44 7700 900123", "<name>", "from +44 7700 900123"),
        ("+44 7700 900123", "<phone>", "it is +44 7700 900123."),
    ],
)
def test_a_value_comes_back_only_if_it_is_met_again(value, placeholder, new):
    raw, masked = f"ask {value} now", f"ask {placeholder} now"
    text, hidden = restored(raw, masked, new)
    assert text == raw
    assert not any(word in hidden for word in value.split() if len(word) > 3)
    assert value not in restored(raw, masked, "something else")[0]


def test_an_addressee_that_is_gone_does_not_come_back():
    raw = Messages.of({"text": ["ann: hi"], "addressee": ["ann"]})
    masked = Messages.of({"text": ["<name>: hi"], "addressee": ["<name>"]})
    again = raw.with_columns({"addressee": [None], "hidden": trace_hidden(raw, masked, b"key")})
    restored, places = restore(again, [0, 1], b"key")
    assert (restored.values("addressee"), places) == ([None], {})


def test_a_name_that_is_not_met_again_has_one_stand_in():
    text, _ = restored("zorvan: is Zorvan here?", "<name>: is <name> here?", "no")
    first, _, second, _ = text.split()
    assert first.isascii() and first == f"{second.lower()}:" != "zorvan:"
