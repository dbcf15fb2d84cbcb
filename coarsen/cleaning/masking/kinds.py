"""The kinds of `--mask`: which ones a setting names, and what a data set's card says of them."""

from coarsen.core.corpora import MASKS
from coarsen.core.errors import CoarsenError
from coarsen.core.settings import Settings

# From `python -m benchmarks.masks recall`. docs/models.md#masks has the method.
RECALL = {
    "emails": ("100%", "Addresses that are disguised in other ways than with `at` and `dot`"),
    "ips": ("99%", "One that begins like a version, as `5.9.120.4` does, with no word of networks"),
    "phones": (
        "99% (US, Britain); 88% to 91% (eleven other countries)",
        'Bare digits, or another country\'s national number, with no word such as "call" nearby',
    ),
    "secrets": (
        "99.9% after a label; 89% alone",
        "A key with no label that is short, or looks like a checksum",
    ),
    "cards": ("100%", "Mistyped numbers with no label, and other countries' identity numbers"),
    "addresses": (
        "100% (US, Britain); 92% (Canada, Australia, India); 47% to 79% (eight other countries)",
        "Many addresses in other countries, a street with no number, and a town with no postcode",
    ),
    "accounts": ("100% of 63", "A number, user name or password that nothing nearby calls one"),
    "names": (
        "96% (support tweets); 81% and 68% (other tweets and posts)",
        "Many of the people who are only spoken of, above all in lower case or another language",
    ),
}
_SECTION = """
## Masks

| kind | token | measured recall | still missed |
|---|---|---|---|
{rows}

Recall was measured on test sets, not on this data. Most of them are invented and tidier than real
text, and the rules were corrected on them, so expect less. **This data is not anonymous.** Dates of
birth, places, employers, health and whatever else people tell about themselves stay. So do times,
ids and most file names, which can lead back to a public original.
"""
_OLDER = """
## Masks

This data set was begun by coarsen 0.2. Its masks left other people's names, cards, addresses and
account numbers, and their recall was not measured. **This data is not anonymous.**
"""


def kinds_in(setting: str) -> list[str]:
    """Return the kinds that a value of `--mask` names."""
    kinds = {kind.strip().lower() for kind in setting.split(",")}
    if unknown := kinds - {"all", *MASKS}:
        raise CoarsenError(
            f"--mask has no kind {min(unknown)!r}. "
            f"Give all, or a comma-separated choice of: {', '.join(MASKS)}."
        )
    return [kind for kind in MASKS if kinds & {kind, "all"}]


def describe_masks(settings: Settings, *, is_old: bool = False) -> str:
    """Return the card's section on masks, or nothing if there are none.

    `is_old` says that release 0.2 masked some of the dialogues, when `all` meant five kinds.
    """
    if not settings.mask or is_old:
        return _OLDER if settings.mask else ""
    rows = (f"| {k} | `{MASKS[k]}` | {' | '.join(RECALL[k])} |" for k in kinds_in(settings.mask))
    return _SECTION.format(rows="\n".join(rows))
