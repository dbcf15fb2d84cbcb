"""Read a chat that WhatsApp has exported as text.

    3/9/25, 10:01 AM - Ann: hello         Android
    [09/03/2025, 10:01:05] Ann: hello     iOS, and WhatsApp Web

A line without a stamp goes on with the message before it. The file is read twice, since only all
its dates together tell the day from the month.

Placeholders for media and iOS's notices are known in any language. Android's words for a deleted
message are known in ten languages, and for a missed call in five.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from coarsen.core.corpora import CHAT
from coarsen.core.terminal import quoted
from coarsen.readers.containers.json_files import Object
from coarsen.readers.format import Companions, Format, Found, Joining
from coarsen.readers.formats import services
from coarsen.readers.formats.local_dates import CLOCK_FIRST, STAMP, Calendar
from coarsen.readers.formats.services import Parsed, join_chat, parse_messages
from coarsen.readers.head import Head
from coarsen.readers.source import MAX_RECORD, BadRecord, Source

_OWN = "\u200e"
"""On iOS, this mark stands before whatever WhatsApp has written itself, in any language."""
_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_START = r"[ \ufeff\u200e\u200f]*"
_ANDROID = [re.compile(rf"{_START}{stamp}\s[-–]\s") for stamp in (STAMP, CLOCK_FIRST)]
_IOS = [re.compile(rf"{_START}\[{stamp}\]\s") for stamp in (STAMP, CLOCK_FIRST)]
_STYLES = (*_ANDROID, *_IOS, re.compile(rf"{_START}{STAMP}:\s"))
_AUTHOR = re.compile(r"([^\n]{1,100}?):(?:\s|\Z)")
_QUOTE = re.compile('["“”„«»]')
_MENTION = re.compile("@\u2068(?:~\\s?)?([^\u2069]{1,100})\u2069")
_FORWARDED = re.compile(rf"\A{_OWN}?\[[Ff]orwarded\] ?")
_EDITED = re.compile(
    r"<[^<>]{0,30}(?:edit|bearbeitet|modifi|bewerkt|изменен|düzenlen)[^<>]{0,30}>\Z"
)
_ENGLISH_MEDIA = r"(?:image|video|audio|sticker|GIF|Contact card|document) omitted"
_FOR_MEDIA = "m[eéí]+d|mitjans|archivo|fich|vedlegg|datotek|plik|multivid|fayl|tệp|omit|attached"
"""`<Media omitted>` has one of these in every language that is written in Latin letters."""
# What follows such a line is a caption.
_PLACEHOLDER = re.compile(
    rf"""(?:
        < (?= [^<>\n]*? (?i:{_FOR_MEDIA}) ) (?= [^<>\n]*?[ ] ) [^<>=\n]{{3,200}} >
      | < (?= [ ]?[^\x00-\u024f] ) [^<>\n]{{3,200}} >
      | [A-Z]{{3}}-\d{{8}}-WA\d+ \.? \w* [ ] \( [^()\n]{{1,40}} \)
      | .{{1,200}} [ ] \( (?: file[ ]attached | archivo[ ]adjunto | arquivo[ ]anexado
                             | Datei[ ]angehängt | fichier[ ]joint | file[ ]allegato
                             | bestand[ ]bijgevoegd | ficheiro[ ]anexado | dosya[ ]ekli ) \)
      | \w+: [ ] https://maps\.google\.com/\?q=\S+ | live[ ]location[ ]shared | null
      | (?: .{{1,200}} [ ] • .{{1,30}} )? {_ENGLISH_MEDIA.replace(" ", "[ ]")}
    ) [ ]* (?: \n | \Z )
    | < (?: [\w ]{{3,30}} [ ] omitted | (?:album|unknown) [ ] message ) >""",
    re.VERBOSE,
)
_AFTER_CAPTION = re.compile(
    rf"{_OWN}(?:<[^<>]+>|\w+ (?:om[ie]|weggel|absent|manqu|retir|non incl|esclus|ocult|não revel"
    r"|vynech|отсутств|відсутн)\w+)\Z"
)
_FILE_NAME = re.compile(r".+\.\w{3,4}")
"""A document has its name in the place of a caption."""
_STOCK = {
    services.DELETED: re.compile(
        r"(?:This message was deleted(?: by admin.{0,60})?|"
        r"You deleted this message|(?:Se eliminó|Eliminaste) este "
        r"mensaje|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht|Mensagem "
        r"apagada|Ce message a été supprimé|Vous avez supprimé ce message|Questo messaggio è "
        r"stato eliminato|Dit bericht is verwijderd|Esta mensagem foi apagada|Hai eliminato "
        r"questo messaggio|(?:Данное сообщение удалено|Вы удалили данное сообщение)|Bu mesaj "
        r"silindi|Bu mesajı sildiniz|Pesan ini (?:telah )?dihapus|Anda menghapus pesan ini)\.?"
    ),
    services.CALLS: re.compile(
        r"Missed (?:group )?(?:voice|video) call.{0,30}"
        r"|(?:Voice|Video) call[.,] (?:\d+ (?:sec|min|hr)|No answer|Answered on).{0,30}"
        r"|(?:Videol|L)lamada(?: de voz)? perdida|Chamada de (?:voz|vídeo) perdida"
        r"|Verpasster (?:Sprach|Video)anruf|Appel (?:vocal|vidéo) manqué"
    ),
    services.NOTICES: re.compile(
        r"Waiting for this message.{0,40}|POLL:\n.*\nOPTION: .*|EVENT: .*\nEvent Start time: .*"
        r"|[A-Z]{4,12} ?:\n[^\n]*(?:\n[A-ZÓÇÃ]{4,12} ?: [^\n]* \(\d+ \w+\))+"
        r"|Messages (?:and calls|to this \w+ and calls|to this group) are .{0,20}end-to-end .*",
        re.DOTALL,
    ),
}
_JOIN = re.compile(r"\b(?:added|removed|left|joined)\b")
_TITLE = re.compile(r".*?WhatsApp(?:[ _-]Chat)?[ _](?:-|with|mit|met|con|com|avec|с)[ _](.+)")
_ENDINGS = re.compile(r"(?:\.(?:txt|zip|gz|bz2|xz|zstd?))+\Z")


def _find_style(line: str) -> re.Pattern[str] | None:
    return next((style for style in _STYLES if style.match(line)), None)


def _is_title(line: str) -> bool:
    """Whether it is the notice on encryption, which WhatsApp Web writes without a stamp."""
    return bool(re.search("WhatsApp|end-to-end", line)) and not _find_style(line)


def _recognizes(head: Head) -> bool:
    first = "".join(head.lines[1:2] if _is_title("".join(head.lines[:1])) else head.lines[:1])
    style = head.is_named_as_text and _find_style(first)
    if not style:
        return False
    bodies = [line[stamp.end() :] for line in head.lines if (stamp := style.match(line))]
    is_named = re.search("WhatsApp|_chat", head.file.name)
    return bool(is_named) or any(_AUTHOR.match(body) or "WhatsApp" in body for body in bodies)


def _read(source: Source) -> Found:
    def parse(record: Object) -> Parsed:
        if not (stamp := record["stamp"]):
            if _is_title(record["lines"][0]):
                return services.NOTICES
            raise BadRecord(f"{quoted(record['lines'][0].strip())} does not open with a date")
        body = source.checked("".join(record["lines"])).replace("\r\n", "\n")[stamp.end() :]
        parsed = _parse(body, is_ios=stamp.re not in _ANDROID)
        return parsed if isinstance(parsed, str) else parsed | calendar.place(stamp)

    with source.twice() as (first, restart):
        stamps = (record["stamp"] for _, record in _split_messages(first))
        calendar = Calendar(source, (stamp["date"] for stamp in stamps if stamp))
        rows = parse_messages(source, _split_messages(restart()), parse)
        channel = _name_chat(source.label)
        shared = {"channel": channel, "group": f"whatsapp {channel} {source.name}"}
        yield from join_chat(source, rows, services.SMALL_GROUP, shared)


def _split_messages(source: Source) -> Iterator[tuple[int, Object]]:
    """Yield each message's stamp and lines. A stamp in another style has been pasted."""
    style, start, size = None, 0, 0
    record: Object = {}
    for number, line in source.lines():
        style = style or _find_style(line)
        stamp = style and style.match(line)
        if stamp or (not record and line.strip()):
            yield from [(start, record)] if record else ()
            start, record, size = number, {"stamp": stamp, "lines": []}, 0
        if record and size <= MAX_RECORD:
            record["lines"].append(line)
            size += len(line)
    yield from [(start, record)] if record else ()


def _parse(body: str, *, is_ios: bool) -> Parsed:
    author = _AUTHOR.match(body)
    # A notice may quote a colon, as in `Ann changed the subject to "Trip: Rome"`.
    if not author or body.startswith("- ") or len(_QUOTE.findall(author[1])) % 2:
        return services.JOINS_AND_PARTS if _JOIN.search(body) else services.NOTICES
    marked = _FORWARDED.sub("", body[author.end() :].strip())
    if edited := _EDITED.search(marked, max(len(marked) - 80, 1)):
        marked = marked[: edited.start()].rstrip(f" {_OWN}")
    mentions = _MENTION.findall(marked)
    text = _MARKS.sub("", _MENTION.sub(r"@\1", marked)).strip()
    if reason := services.find_reason(_STOCK, text):
        return reason
    if placeholder := _PLACEHOLDER.match(text):
        text = text[placeholder.end() :].strip()
        is_document = placeholder[0].startswith(("DOC-", "<document", f"{text} ("))
        text = "" if is_document and _FILE_NAME.fullmatch(text) else text
    elif is_ios and marked.startswith(_OWN) and not marked.startswith(f"{_OWN}@"):
        return services.JOINS_AND_PARTS if _JOIN.search(text) else services.NOTICES
    elif is_ios and (placeholder := _AFTER_CAPTION.search(marked, max(len(marked) - 250, 0))):
        text = _MARKS.sub("", marked[: placeholder.start()]).strip()
        is_file = _FILE_NAME.fullmatch(text) and re.search("(?i)do[ck]um", placeholder[0])
        if is_file or f"• {_OWN}" in marked or placeholder[0].endswith(f"-{text}>"):
            text = ""
    if placeholder and not text:
        return services.MEDIA
    name = " ".join(_MARKS.sub("", author[1]).removeprefix("~").split())
    return {"text": text, "sender": name, "author": name, "mentions": mentions}


def _name_chat(label: str) -> str:
    """Return `Ann` for `WhatsApp Chat with Ann.txt` and `WhatsApp Chat - Ann.zip/_chat.txt`."""
    path = PurePosixPath(label)
    name = _ENDINGS.sub("", path.name)
    name = (name == "_chat" and _ENDINGS.sub("", path.parent.name)) or name
    return title[1] if (title := _TITLE.fullmatch(name)) else name


_ATTACHED = r"(?:\d{8}-|[A-Z]{3}-\d{8}-WA\d)[^/]*"
FORMAT = Format(
    _read,
    _recognizes,
    CHAT,
    Joining.CHATS,
    is_text=True,
    companions=(Companions(r"_chat\.txt|(?:.+ )?WhatsApp.+\.txt", _ATTACHED),),
    named_steps=1,
)
