"""Keep of a mail's text only what its author wrote.

Quoted text, the line that introduces it, signatures and a list's footers are cut, since a thread
holds the quoted mails anyway. A mail that answers none keeps its `>` lines, which are then a
shell's prompts or a quotation from elsewhere.
"""

import re
from contextlib import suppress
from html.parser import HTMLParser
from itertools import groupby


class PageText(HTMLParser):
    """Gathers the text of a mail in HTML, with `>` before what is quoted."""

    _BREAKS = frozenset(("br", "p", "div", "li", "tr", "blockquote", "pre", "hr", "h1", "h2", "h3"))

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[list[str]] = [[]]
        self._open = dict.fromkeys(("blockquote", "pre", "style", "script", "title"), 0)

    @classmethod
    def convert(cls, page: str) -> str:
        parser = cls()
        with suppress(AssertionError):  # The parser's answer to a broken declaration.
            parser.feed(page)
            parser.close()
        return "\n".join(map("".join, parser.lines))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._pass(tag, 1)
        if "gmail_signature" in (dict(attrs).get("class") or "").split():
            self.lines += [["-- "], []]

    def handle_endtag(self, tag: str) -> None:
        if tag != "br":
            self._pass(tag, -1)

    def _pass(self, tag: str, step: int) -> None:
        if tag in self._open:
            self._open[tag] = max(self._open[tag] + step, 0)
        if tag == "br" or (tag in self._BREAKS and self.lines[-1]):
            self.lines.append([])
        elif tag in ("td", "th") and self.lines[-1]:
            self.lines[-1].append(" ")

    def handle_data(self, data: str) -> None:
        if self._open["style"] or self._open["script"] or self._open["title"]:
            return
        if self._open["blockquote"]:
            self.lines[-1] = [">"]
        elif self._open["pre"]:
            self.lines[-1].append(data)
        elif text := re.sub(r"\s+", " ", data if self.lines[-1] else data.lstrip()):
            self.lines[-1].append(text)


_WROTE = (
    "wrote|writes|schrieb|schreibt|a écrit|escribió|ha scritto|escreveu|schreef|skrev"
    "|kirjoitti|napisał|napsal|пишет|писал|написал|写道|書きました"
)
_QUOTED = re.compile(r"[ \t]{0,8}>(?![:;]-?[()]|[_.]<)")
# Gmail wraps this line, so that its last part may look quoted.
_WRAPPED_INTRODUCTION = re.compile(
    r"^ {0,4}(?:On|Le|Am|El|Il|Em|Op|Den) (?=.{0,60}(?:\d{4}|\d[:/]\d))(?:.{1,200}\n){0,2}?.{0,200}"
    rf"\b(?:{_WROTE})\b(?:.{{0,100}}|.{{0,100}}<\n.{{1,100}}):[ \t]*$",
    re.MULTILINE,
)
_INTRODUCTION = re.compile(
    rf".{{0,200}}(?:(?:{_WROTE})\b.{{0,100}}|<[^<>]{{1,99}}(?:@| at )[^<>]{{1,99}}>.{{0,40}}"
    r"|Quoting .{1,100})[:：]\s*"
)
_OTHER_MARK = re.compile(r'wrote:\n\n?(\|) |^>{3,} "(\w{1,20})" == ', re.MULTILINE)
"""An introduction that shows the quotes to open with `|`, or with their author's name."""
_ORIGINAL = re.compile(
    r"^ *-{2,} ?(?:Original [Mm]essage|Ursprüngliche Nachricht|Message d'origine|Mensaje original"
    r"| ?原始邮件|On .{10,200} wrote ?--)|^发件人[:：]"
    r"|^\*?(?:From|Von|De|Da|Van) ?:\*? .*\n(?:.+\n){0,4}\n?"
    r"\*?(?:Sent|Date|Gesendet|Envoyé|Enviado"
    r"|Inviato|Verzonden|Datum)(?: el)? ?:",
    re.MULTILINE,
)
# A signature without a mark is a greeting, a name, and then short lines that are no sentences.
_NAME, _CARD_LINE = r"[A-Z][\w.'-]*(?: [A-Z][\w.'-]*){0,3}", r"(?!P\.? ?S\b|\[\d).{1,70}(?<![.?!:])"
_FOOTER = re.compile(
    r"^(?:-- |-+ next part -+|-----BEGIN PGP SIGNATURE-----|Sent from my [\w ]{1,30}\.?"
    r"|Get Outlook for \w+.{0,60}|_{20,}\n.{0,100}(?i:mailing list).{0,100}"
    r"|(?:-=){8,}-\n(?:Groups\.io )?Links: .*"
    r"|(?<=\n)(?:(?:Best|Kind|Warm) [Rr]egards|Regards|Sincerely|Cheers|Best|Thanks),"
    rf"(?=\n\n?{_NAME}(?:\n\n?{_CARD_LINE}){{1,8}}\Z)"
    r"|-{20,}\nTo unsubscribe.*|--(?=(?:\n.{0,100}){0,10}\Z))$",
    re.MULTILINE,
)
_CLUTTER = re.compile(
    r"^(?:-----BEGIN PGP SIGNED MESSAGE-----\n(?:Hash: .*)?|\s?\[\[alternative HTML version deleted"
    r"\]\]|An? [\w -]{1,50} (?:attachment )?was scrubbed\.\.\.(?:\n\w+: .*){0,5}|\[?<?snip>?\]?)$",
    re.MULTILINE,
)


def keep_own_words(body: str, *, is_reply: bool) -> str:
    """Return a mail's text without what it quotes, its signature and its footers."""
    lines = (line if line == "-- " else line.rstrip() for line in body.lstrip("\n").split("\n"))
    text = re.sub(r"^>(>*From )", r"\1", "\n".join(lines), flags=re.MULTILINE)
    if is_reply:
        if other := _OTHER_MARK.search(text):
            mark = r"\|" if other[1] else f" *{other[2]}>"
            text = re.sub(f"^{mark}", ">", text, flags=re.MULTILINE)
        original = _ORIGINAL.search(text)
        # An original at the very top is answered below or within it.
        if original and text[: original.start()].strip():
            text = text[: original.start()].rstrip().rstrip("_")
        text = _drop_quotes(_WRAPPED_INTRODUCTION.sub(_mark_as_quoted, text))
    text = _CLUTTER.sub("", text).rstrip("\n")
    while footer := _FOOTER.search(text):
        text = text[: footer.start()].rstrip("\n")
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _mark_as_quoted(introduction: re.Match[str]) -> str:
    """Return a quote's mark or, if no `>` follows, a signature's: the rest is the old mail."""
    text = introduction.string
    if "\n>" in text[introduction.end() : introduction.end() + 500].replace(" ", ""):
        return ">"
    is_certain = introduction.start() and re.search(r"\d:\d\d|@", introduction[0])
    return "-- " if is_certain else introduction[0]


def _drop_quotes(text: str) -> str:
    kept: list[str] = []
    for is_quoted, run in groupby(text.split("\n"), lambda line: bool(_QUOTED.match(line))):
        lines = list(run)
        is_python = all(line.lstrip().startswith(">>> ") for line in lines)
        if not is_quoted or is_python:
            kept += lines
            continue
        while kept and not kept[-1].strip():
            kept.pop()
        if kept and _INTRODUCTION.fullmatch(kept[-1]):
            kept.pop()
        kept.append("")
    return "\n".join(kept)
