"""Format 1's manifest, read as one of today's. The files on disk are never rewritten.

Its rows lack the columns of later formats, and it has no `dropped/` and no key files.
"""

from typing import Any

import msgspec

# Spelt out here, since the schemes may change and a released format may not.
_TENSES = [
    f"{name}_tenses"
    for name in (
        *("no", "past", "present", "past_present"),
        *("future", "past_future", "present_future", "past_present_future"),
    )
]
_STREAMS = [
    {"name": "words"},
    {
        "name": "noun",
        "scheme": "noun",
        "own_tokens": [*_TENSES, "no_nouns"],
        "empty_tokens": ["no_tenses", "no_nouns"],
        "suffixes": ["_tenses"],
    },
    {
        "name": "activity_entity",
        "scheme": "activity-entity",
        "own_tokens": [*_TENSES, "none_activity", "cmd", "no_cmd"],
        "empty_tokens": ["no_tenses", "none_activity", "no_cmd"],
        "suffixes": ["_tenses", "_activity", "_entity"],
        "closing": 1,
    },
]


class _Needed(msgspec.Struct):
    vocabularies: dict[str, int]
    inputs: list[Any]
    versions: dict[str, str]


def upgraded(fields: dict[str, Any]) -> dict[str, Any]:
    old = msgspec.convert(fields, _Needed)
    return fields | {
        "code": "",
        "streams": _STREAMS if "activity_entity" in old.vocabularies else _STREAMS[:2],
        "runs": [{"inputs": len(old.inputs), "versions": old.versions, "code": ""}],
        "account": None,
        "masked": {},
        "sizes": {},
    }
