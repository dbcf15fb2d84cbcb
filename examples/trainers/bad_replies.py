"""Keep replies of weight 0, such as rejected ones, from models that learn every utterance."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import coarsen

FILTER = "examples/trainers/bad_replies.py:has_none"


def has_none(dialogue: Iterable[Mapping[str, Any]]) -> bool:
    """Whether a dialogue is free of them. It is a filter for `coarsen build`."""
    return not any(each["role"] == "assistant" and each["weight"] == 0 for each in dialogue)


def refuse_bad_replies(data: Path) -> None:
    with coarsen.connect(data) as connection:
        rows = connection.table("utterances")
        # A kept field named `weight` takes the column's name.
        weight = "message_weight" if "message_weight" in rows.columns else "weight"
        if count := len(rows.filter(f"role = 'assistant' AND {weight} = 0")):
            raise coarsen.CoarsenError(
                f"{data} has replies of weight 0 ({count:,}), which these models would learn. "
                f"Build it with --filter {FILTER}"
            )
