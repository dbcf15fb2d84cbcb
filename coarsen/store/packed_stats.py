"""How full packed rows are, and what shares of them are learned. The manifest alone tells."""

from msgspec import Struct

from coarsen.core.printing import Lines, table_lines
from coarsen.core.terminal import shown
from coarsen.store.layout import SPLITS
from coarsen.store.packed import (
    DROPPED,
    KIND_NAMES,
    PLAN,
    UNITS,
    PackAccount,
    PackedManifest,
    PackedPart,
)

_LABELS = ("dialogues ", "replies ", "other messages ", "")


class PackedSize(Struct, frozen=True):
    """The shares are None where there is nothing to divide by."""

    rows: int
    dialogues: int
    sequences: int
    tokens: dict[str, int]
    """By kind."""
    fill: float | None
    """The share of the rows that is not padding."""
    learned_share: float | None
    """Of the tokens that are not padding."""
    plan_share: float | None
    """Of the learned tokens."""


class PackedStats(Struct, frozen=True):
    model: str
    context: int
    plan: str | None
    loss: str
    fingerprint: str
    total: PackedSize
    splits: dict[str, PackedSize]
    account: PackAccount


def measure_packed(manifest: PackedManifest) -> PackedStats:
    return PackedStats(
        model=manifest.model,
        context=manifest.context,
        plan=manifest.plan,
        loss=manifest.loss,
        fingerprint=manifest.fingerprint,
        total=_measure_part(manifest.total()),
        splits={split: _measure_part(manifest.total(split)) for split in SPLITS},
        account=manifest.account,
    )


def packed_lines(stats: PackedStats) -> Lines:
    """Yield the table of the splits, and then all that was cut or left out."""
    header = ["split", "rows", "dialogues", "tokens", "fill", "learned", "plans in learned"]
    rows = [_list_cells(name, size) for name, size in (stats.splits | {"all": stats.total}).items()]
    account, plans = stats.account, f"{stats.plan} plans" if stats.plan else "no plans"
    left_out = [
        shown(f"Left out, {label}{reason}: {count:,}{_list_examples(account, unit, reason)}")
        for unit, label in zip(UNITS, _LABELS, strict=True)
        for reason, count in getattr(account, f"dropped_{unit}").items()
    ]
    if account.examples:
        left_out.append(f"{DROPPED} lists them all by dialogue_id.")
    own = [f"Sequences added for replies that the template cuts: {account.own_sequences:,}"]
    yield from [
        shown(
            f"Rows of {stats.context:,} for {stats.model}, with {plans} and loss on {stats.loss}"
        ),
        *table_lines(header, rows, figures=True, rule=False),
        f"Replies learned: {account.learned_replies:,} of {account.replies:,}",
        f"Dialogues cut between turns: {account.cut:,}",
        *(own if account.own_sequences else ()),
        *(left_out or ["Nothing was left out."]),
        shown(f"Fingerprint: {stats.fingerprint}"),
    ]


def _list_examples(account: PackAccount, unit: str, reason: str) -> str:
    ids = account.examples.get(f"{unit} {reason}")
    return f" (as in dialogue{'s' * (len(ids) > 1)} {', '.join(map(str, ids))})" if ids else ""


def _measure_part(part: PackedPart) -> PackedSize:
    places = sum(part.tokens.values())
    filled = places - part.tokens["padding"]
    learned = sum(part.tokens[kind] for kind in KIND_NAMES[PLAN:])
    return PackedSize(
        rows=part.rows,
        dialogues=part.dialogues,
        sequences=part.sequences,
        tokens=part.tokens,
        fill=filled / places if places else None,
        learned_share=learned / filled if filled else None,
        plan_share=part.tokens["plan"] / learned if learned else None,
    )


def _list_cells(name: str, size: PackedSize) -> list[str]:
    counts = (size.rows, size.dialogues, sum(size.tokens.values()) - size.tokens["padding"])
    shares = (size.fill, size.learned_share, size.plan_share)
    return [name, *(f"{n:,}" for n in counts), *("-" if s is None else f"{s:.1%}" for s in shares)]
