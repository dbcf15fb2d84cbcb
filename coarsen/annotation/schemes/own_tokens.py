"""The coarse tokens that come from a scheme itself, and point back to no word."""

_TENSES = ("past", "present", "future")
TENSE_TOKENS = tuple(
    ("_".join(tense for bit, tense in enumerate(_TENSES) if mask >> bit & 1) or "no") + "_tenses"
    for mask in range(1 << len(_TENSES))
)
"""Indexed by a mask in which past is 1, present 2 and future 4."""

NO_NOUNS, NO_ACTIVITY, COMMAND, NO_COMMAND = "no_nouns", "none_activity", "cmd", "no_cmd"
NO_KEYWORDS = "no_keywords"
