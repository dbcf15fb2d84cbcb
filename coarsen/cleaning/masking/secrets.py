"""Secrets: vendors' keys, whatever follows a label such as `token=`, private keys and URLs' logins.

A key is known by its opening, by the label before it, or by being a long run of random letters and
digits. Vendors change their keys' lengths and alphabets, so each is masked to its token's end.
"""

import base64
import binascii
import re
from collections.abc import Iterator

from coarsen.cleaning.masking.spans import Finder, Span, after, before, spans_of, verbose
from coarsen.cleaning.masking.words import is_any_word

_OPENINGS = r"""
    gl(?:pat|cbt|dt|ffct|ft|imt|agent|oas|ptt|rt|rtr|soat|wt)- GR1348941 xox[abcdeoprs][.-] xwfp-
    sk- [sr]k_ whsec_ ya29\. GOCSPX- 1//0 4/0A pypi- SG\. bedrock-api-key- ABSK do[opr]_v1_ dapi
    ops_ p8e- dp\.(?:pt|st|ct|sa)\. dt0[cs]\d\d\. LTAI CLOJARS_ AGE-SECRET-KEY- ATATT3 ATCTT3 ATBB
    duffel_ ico- EZ[AT]K EAA[ACM] FLW(?:SEC|PUB)K fo1_ fm[12][ar]?_ fio-u- gl(?:c|sa)_ [ps]at\.
    lin_(?:api|oauth)_ (?:pub)?key- NR(?:AK|II|JS)- API- sha256~ pscale_ PMAK- pnu_ pul- rdme_
    rubygems_ tk-us- shippo_ x(?:key|smtp)sib- sntry[su]_ sm_[aps]at_ shp(?:at|ca|pa|ss)_ sgp_
    sq0(?:atp|csp)- tfp_ hv[bsr]\. AQVN dnkey- gsk_ xai- r8_ pplx- nvapi- tvly- lsv2_ pcsk_ sbp_
    sb_secret_ dckr_[op]at_ tskey- ntn_ secret_ figd_ nfp_ sl\. pat-(?:na|eu)\d- sq[apu]_ AKCp
    vc[ikp]_ (?:live|test)_ eyJ ZXlK s-s4t2\w\w- pk\.eyJ t1\. v1\.0-
"""
"""These also open other words, so the rest must look random."""
_START = r"(?: (?<![A-Za-z0-9]) | (?<=%[0-9A-Fa-f]{2}) )"
_IN_A_TOKEN = r"(?: [A-Za-z0-9_%~+/-] | [.=:|] (?=[A-Za-z0-9_%~+/=-]) )"
_REST_OF_A_TOKEN = verbose(rf"{_IN_A_TOKEN}*+ =*+")
_OPENING = verbose(
    rf"""(?i) {_START} (?:{"|".join(_OPENINGS.split())}) (?=[\w%~+/=.-]{{18}})
         (?! [a-z_]{{0,20}} (?:key|token) = )  # As in SECRET_ACCESS_KEY="""
)
_SURE_KEY = verbose(
    _START
    + r"""(?a:
        (?: A[KSB]IA | ACCA | A3T[A-Z0-9] ) [A-Z0-9]{16} \b              # AWS
      | a[ks]ia (?=[a-z]{0,15}\d) [a-z0-9]{16} \b
      | (?i: gh[pousr]_ | hf_ | api_org_ | npm_ | [sr]k_(?:live|test|prod)_ ) [A-Za-z0-9]{16,250}
      | (?i: glpat- | github_pat_ | AIza ) [\w-]{20,250}
      | (?i: xox[abeprs] | xapp ) - \d [A-Za-z0-9-]{9,250}
      | sk- (?=[\w-]{0,40}[A-Z\d]) (?=[\w-]{0,40}[A-Za-z0-9]{12}) [\w-]{20,250}
      | eyJ [\w-]{8,250}+ \. [\w-]{8}                                    # A JSON web token
      | (?: SK | AC ) [0-9a-f]{32} | [0-9a-f]{32} -us\d\d?               # Twilio, Mailchimp
      | (?:bot)? \d{8,12} :A [\w-]{34} | \d{15,16} \| [\w-]{27,40}       # Telegram, Facebook
      | [MNO] [\w-]{23,27} \. [\w-]{6} \. [\w-]{27,40}                   # Discord
      | [\w~.]{3} \d Q~ [\w~.-]{31,34}                                   # Azure
      | [A-Za-z0-9]{14} \.atlasv1\. [\w=-]{60}                           # Terraform
      | A{20} (?!A{20}) [A-Za-z0-9%]{60}                                 # Twitter
    )"""
)
_RANDOM_RUN = verbose(
    r"""(?<![\w+/=.%~-]) (?: [A-Za-z]{2,10} [_-] ){0,2}
        (?P<run> [A-Za-z0-9]{32,128}+ | [A-Za-z0-9+/]{40} ) ={0,2} (?! [\w+/=-] | \.\w )"""
)
_NO_KEY_BEFORE = verbose(
    r"""(?i) \b (?: (?:sha\d*|md5|hash|checksum|digest|fingerprint|base64|ssh-\w+|id) \W{1,4}
                  | (?:call|toolu|msg|chatcmpl) [_-] ) $"""
)
# A key that is pasted into a channel arrives as one message a line.
_LINE_OF_A_KEY = re.compile(r"(?=(?:[^A-Z]*+[A-Z]){12})(?=.*[a-z])[A-Za-z0-9+/]{62,76}={0,2}")

_LABELS = "key|token|secret|credential|auth|bearer|sig|passw|cookie|sess"
_AFTER_A_LABEL = verbose(
    rf"""(?i) (?P<label> keys? | tokens? | secrets? | credentials? | auth(?:orization)? | bearer
                       | sig(?:nature)? | passw(?:or)?d | cookie | sess(?:ion)?_?(?:id)? )
         (?: [_.-] (?! id | file | path | name | url | type | size | length | hash )
           [a-z0-9]{{1,12}}+ ){{0,2}}
         (?: [ ] (?:for|of) (?:[ ]\w{{1,20}}+){{1,2}}? )? (?: [ ] (?:is|was) )?
         (?: [\s"'`*\]]{{0,40}}+ (?P<sign> := | => | [=:>] | %3D | (?<=["']), ) [\s"'`*]{{0,40}}+
           | [\s"'`(]{{1,40}}+ | %20 )
         (?P<scheme> (?: basic | bearer | token | bot ) (?:\s|%20)++ )?
         (?= (?P<value> {_IN_A_TOKEN}{{8,200}} ) )"""
)
_HARMLESS_BEFORE = verbose(
    r"""(?i) (?: pub(?:lic)? | gpg | pgp | host | recv | hot | page | pagination
               | primary | foreign | sort | cache | partition | idempotency ) [ _.-]? \Z"""
)
_A_SECRET_KEY = re.compile(r"(?i)(?:[a-z_-]|(?:api|secret|access|licen[cs]e|product|private) )\Z")
_KEYS_ID = re.compile(r"(?:0x)?(?:[0-9A-F]{8,16}|[0-9A-F]{40})")
_PATH_OR_LINK = re.compile(r"[~.]{0,2}/[\w.-]+/[a-z.]|\w+://")
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")

_IN_A_HOOK = verbose(
    r"""(?i) (?: hooks\.slack\.com/(?:services|workflows|triggers)
               | discord(?:app)?\.com/api/webhooks
               | webhook\.office\.com/webhookb2 | hooks\.zapier\.com/hooks/catch )
        / (?P<secret> [\w@/-]{12,}+ )"""
)
_IN_A_LINK = re.compile(r"""://(?P<secret>[^\s/?#:<>"]{0,200}(?::[^\s/<>"]{0,200})?)@(?=[\w\[])""")
_AFTER_CURL = verbose(
    r"""\b curl [ ] (?:\S{1,200}+\s+){0,12}? (?:-u|--user) [ =] ["']?
        (?P<secret> [^\s:"'$<]{0,200} : [^\s"'$<]{1,200} )"""
)
_EVERYONES_LOGIN = verbose(
    r"(?i) | git | anonymous | \w*user(?:name)? (?: :\w*pass(?:word|wd)? )? | (?:.*:)? \$?\{.*\}"
)
_KEY_NAME = r"\s [A-Z0-9\s]{0,30}? PRIVATE \s KEY (?:\sBLOCK)? [ ]? [-—]{1,5}"
# Without its last line, a key ends where its long runs of base 64 do.
_PRIVATE_KEY = verbose(
    rf"""(?i) [-—]{{1,5}} [ ]? BEGIN {_KEY_NAME}
         (?: (?: [^-—] | -(?!--) )*+ [-—]{{1,5}} [ ]? END {_KEY_NAME}
           | (?: \s*+ (?: [A-Za-z0-9+/=]{{16,}}+ | (?:Proc-Type|DEK-Info|Version): [ ] \S++ ) )*+ )
       | Private-Lines: [ ] \d++ (?: \s*+ [A-Za-z0-9+/=]{{16,}}+ )++  # PuTTY"""
)


def find_keys(text: str) -> Iterator[Span]:
    """Find the keys that their own form gives away."""
    done = 0
    for match in sorted((*_OPENING.finditer(text), *_SURE_KEY.finditer(text)), key=re.Match.start):
        rest = after(text, match.end())
        if match.start() >= done and (
            match.re is _SURE_KEY or _is_a_keys_body(_read_token(rest, 0))
        ):
            done = match.end() + len(_read_token(text, match.end()))
            yield match.start(), done
    for match in _RANDOM_RUN.finditer(text):
        run, lead = match["run"], before(text, match.start("run"))
        is_random = (
            _mixes_cases(run) and not run.isalpha() and "0000" not in run and looks_random(run)
        )
        if is_random and not _NO_KEY_BEFORE.search(lead) and not _spells_text(run):
            yield match.span()
    if _LINE_OF_A_KEY.fullmatch(text):
        yield 0, len(text)


def find_labelled_secrets(text: str) -> Iterator[Span]:
    done = 0
    for match in _AFTER_A_LABEL.finditer(text):
        start, lead = match.start("value"), before(text, match.start())
        if start >= done and not _HARMLESS_BEFORE.search(lead) and _is_secret(match, lead):
            done = start + len(_read_token(text, start))
            yield start, done


def _is_secret(match: re.Match[str], lead: str) -> bool:
    """Whether a label's value is long and random enough. The surer the label, the less it takes."""
    label, value = match["label"].lower(), match["value"]
    if match["scheme"] or label == "bearer":
        is_long = len(value) >= 20 and any(map(str.isdigit, value))
        return is_long or looks_random(value) or (_mixes_cases(value) and _spells_text(value))
    # A bare "key" is as often a key's public id, such as the one that apt asks for.
    is_vague = label.startswith("key") and not _A_SECRET_KEY.search(lead)
    if _PATH_OR_LINK.match(value) or (is_vague and _KEYS_ID.fullmatch(value)):
        return False
    if label == "key" and re.search(r"(?i)access[ _-]?\Z", lead) and len(value) == 40:
        return True  # AWS
    return len(value) >= (20 if is_vague or not match["sign"] else 12) and looks_random(value)


def find_logins(text: str) -> Iterator[Span]:
    """Find a user and password in a URL or after `curl -u`, and the secret part of a webhook."""
    yield from spans_of(_IN_A_HOOK, text, "secret")
    for match in (*_IN_A_LINK.finditer(text), *_AFTER_CURL.finditer(text)):
        if not _EVERYONES_LOGIN.fullmatch(match["secret"]):
            yield match.span("secret")


def looks_random(value: str) -> bool:
    """Whether this is letters, and perhaps digits, that spell no words, path or number."""
    pieces = _WORD_OR_NUMBER.findall(value)
    letters = [piece for piece in pieces if piece.isalpha()]
    has_digits, size = len(letters) < len(pieces), sum(map(len, pieces))
    if not letters or not (has_digits or _mixes_cases(value)):
        return False
    if re.fullmatch(r"[0-9a-fA-F:-]+", value):
        return True
    in_words = sum(len(each) for each in letters if len(each) > 3 and is_any_word(each.lower()))
    longest_run = max(map(len, re.split(r"[^A-Za-z0-9]", value)))
    # Where case and digits seldom change, only a long run without a break is no name.
    changes_often = size < (4 if has_digits else 3) * len(pieces) and longest_run >= 5
    return 3 * in_words < size and (changes_often or (has_digits and longest_run >= 12))


def _is_a_keys_body(body: str) -> bool:
    has_a_long_run = re.search(r"[A-Za-z0-9]{12}", body) or _mixes_cases(body[:20])
    return len(body) >= 16 and bool(has_a_long_run) and looks_random(body)


def _read_token(text: str, start: int) -> str:
    token = _REST_OF_A_TOKEN.match(text, start)
    return token[0] if token else ""


def _mixes_cases(value: str) -> bool:
    return value[1:] != value[1:].lower() and value != value.upper()


def _spells_text(value: str) -> bool:
    """Whether this is plain text in base 64."""
    try:
        return base64.b64decode(value[: len(value) // 4 * 4]).decode("ascii").isprintable()
    except (binascii.Error, UnicodeDecodeError):
        return False


FINDERS = (
    Finder(
        (r"[\w+/=%~.-]{18}", r"[\w-]{18}|xox.-\d|[\w+/]{40}|Q~|eyJ", r"\d|[a-z][A-Z]|IA"), find_keys
    ),
    Finder((f"(?i){_LABELS}", r"[\w%~+/.-]{12}|(?i:basic|bearer)\s"), find_labelled_secrets),
    Finder((r"://\S*@|curl |(?i:hooks?[./b])",), find_logins),
    Finder((r"(?i)PRIVATE[\s-](?:KEY|Lines)",), lambda text: spans_of(_PRIVATE_KEY, text)),
)
