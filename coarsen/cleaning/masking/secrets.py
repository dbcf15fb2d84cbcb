"""Secrets: keys of well-known shapes, private keys, and a URL's user and password."""

import re
from collections.abc import Iterator

from coarsen.cleaning.masking.spans import Span

_KEY = re.compile(
    r"""(?<![A-Za-z0-9-]) (?:
        (?:AKIA|ASIA) [A-Z0-9]{16} \b                   # AWS
      | gh[pousr]_ [A-Za-z0-9]{30,}+ | github_pat_ \w{22,}+
      | glpat- [\w-]{20,}+                              # GitLab
      | (?:xox[abeprs]|xapp)- \d [A-Za-z0-9-]{9,}+      # Slack
      | sk- (?=[\w-]{0,40}[A-Z\d]) [\w-]{20,}+          # OpenAI, Anthropic
      | [sr]k_(?:live|test)_ [A-Za-z0-9]{16,}+          # Stripe
      | AIza [\w-]{30,}+ | ya29\. [\w-]{20,}+           # Google
      | (?:hf|npm)_ [A-Za-z0-9]{30,}+ | pypi-AgE [\w-]{40,}+
      | SG\. [\w-]{20,30}+ \. [\w-]{40,}+               # SendGrid
      | (?<!_) eyJ [\w-]{8,}+ \. [\w-]{8,}+ \. [\w-]*+  # A JSON web token
    )""",
    re.VERBOSE | re.ASCII,
)
_AFTER_LABEL = re.compile(
    r"""(?: (?i:secret_?access_?key) ["']? \ ?[=:\ ]\ ? ["']? | Bearer\ (?=[\w.~+/-]{0,40}\d)
          | hooks\.slack\.com/services/ | discord\.com/api/webhooks/ )
        (?P<secret> [\w.~+/-]{20,}+ =*+ )""",
    re.VERBOSE,
)
# Without its last line, a key ends where its long runs of base 64 do.
_PRIVATE_KEY = re.compile(
    r"""-{3,5}BEGIN\ [A-Z0-9\ ]{0,20}PRIVATE\ KEY(?:\ BLOCK)?-{3,5}
        (?: (?:[^-]|-(?!--))*+ -{3,5}END\ [A-Z0-9\ ]{0,20}PRIVATE\ KEY(?:\ BLOCK)?-{3,5}
          | (?: (?:\s|\\n)*+ [A-Za-z0-9+/=]{16,}+ )*+ )""",
    re.VERBOSE,
)
# A key that is pasted into a channel arrives as one message a line.
_LINE_OF_A_KEY = re.compile(r"(?=(?:[^A-Z]*+[A-Z]){12})(?=.*[a-z])[A-Za-z0-9+/]{62,76}={0,2}")
_LONGEST_LINE = 78
_LOGIN = re.compile(r"""://(?P<secret>[^\s/?#:<>"]{0,200}(?::[^\s/<>"]{0,200})?)@(?=[\w\[])""")
_EVERYONES_LOGINS = ("", "git", "anonymous")


def find_secrets(text: str) -> Iterator[Span]:
    yield from (match.span() for match in _KEY.finditer(text))
    yield from (match.span("secret") for match in _AFTER_LABEL.finditer(text))
    if "PRIVATE KEY" in text:
        yield from (match.span() for match in _PRIVATE_KEY.finditer(text))
    if len(text) <= _LONGEST_LINE and " " not in text and _LINE_OF_A_KEY.fullmatch(text):
        yield 0, len(text)
    if "@" in text:
        logins = _LOGIN.finditer(text)
        yield from (each.span("secret") for each in logins if each[1] not in _EVERYONES_LOGINS)
