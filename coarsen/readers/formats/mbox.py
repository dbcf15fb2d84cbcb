"""Read mail from an mbox. Its headers give each mail's author, time, list and place in a thread.

A mail answers the one in its `In-Reply-To` or, if the file lacks that, the nearest of its
`References`. Its text is its plain part, or else that of its HTML.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes
from email.errors import MessageError
from email.header import decode_header, make_header
from email.message import Message
from email.parser import BytesHeaderParser
from email.utils import parsedate_to_datetime

from coarsen.core.corpora import CHAT
from coarsen.core.report import Report
from coarsen.files.streams import READ_ERRORS, unreadable
from coarsen.readers.containers.json_files import Object, whole_characters
from coarsen.readers.format import Format, Found, Joining
from coarsen.readers.formats.mail_text import PageText, keep_own_words
from coarsen.readers.formats.services import MEDIA, Parsed, parse_messages
from coarsen.readers.head import Head
from coarsen.readers.source import MAX_RECORD_BYTES, BadRecord, Source, check_size
from coarsen.readers.times import parse_time, time_if_clear

UNDECODED = "characters that a mail's encoding lacks"

# Mailman leaves a line of the body that opens with "From" as it is. Thunderbird may write nothing
# after that word, and Usenet's archives only a number.
_SEPARATOR = re.compile(
    rb"(?:\xef\xbb\xbf)?From (?:-?(?:\d{12,20})? ?\r?$|.{0,300}?(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +"
    rb"(?:[A-Z][a-z]{2} +\d\d?|\d\d? [A-Z][a-z]{2} \d{4}) +\d\d?:\d\d)"
)
_DEEPEST = 50
_ID = re.compile(r"<([^<>]+)>")
_REPLY = re.compile(r"(?:\A|\] )(?:re|aw|sv|antw|r):", re.IGNORECASE)
_SUFFIXES = (".mbox", ".mbx")


def _recognizes(head: Head) -> bool:
    first = "".join(head.lines[:1]).encode(errors="replace")
    return bool(_SEPARATOR.match(first)) or head.file.suffix in _SUFFIXES


def _read(source: Source) -> Found:
    with source.twice() as (first, restart):
        mails = _split_mails(first)
        headers = (BytesHeaderParser().parsebytes(mail[:100_000]) for _, mail in mails)
        known = {own for each in headers for own in _find_ids(each, "Message-ID")}
        records = _read_records(restart())
        rows = parse_messages(source, records, lambda record: _parse(record[""], known, source))
        for row in rows:
            yield [row | {"message_id": row["message_id"] or f"{source.name}:{row['record']}"}]


def _split_mails(source: Source) -> Iterator[tuple[int, bytes]]:
    """Yield each mail after its first line's number. An overlong one is cut past the limit."""
    start, number, mail = 1, 0, bytearray()
    try:
        while line := source.stream.readline(MAX_RECORD_BYTES):
            number += 1
            if line[0] in b"F\xef" and _SEPARATOR.match(line):
                yield from [(start, bytes(mail))] if mail.strip() else ()
                start, mail = number, bytearray(b"From -\n")
            elif len(mail) <= MAX_RECORD_BYTES:
                mail += line
    except READ_ERRORS as error:
        raise unreadable(f"{source.label}, line {number}", error) from error
    yield from [(start, bytes(mail))] if mail.strip() else ()


def _read_records(source: Source) -> Iterator[tuple[int, Object]]:
    """Yield the headers that --keep names, with the mail itself under the empty name."""
    for number, mail in source.parsed(_split_mails(source), _load):
        names = (path for _, path in source.options.kept if path in mail)
        yield number, {"": mail} | {name: _read_header(mail, name) for name in names}


def _load(content: bytes) -> Message:
    if len(content) > MAX_RECORD_BYTES:
        raise BadRecord(f"the mail is over the limit of {MAX_RECORD_BYTES:,} bytes", "Remove it")
    try:
        mail = message_from_bytes(content)
    except RecursionError:
        raise BadRecord("the mail's parts are nested too deeply", "Remove it") from None
    if not mail.get_unixfrom() or not mail.keys():
        raise BadRecord("it is no mail, which opens with a 'From ' line and headers")
    return mail


def _parse(mail: Message, known: set[str], source: Source) -> Parsed:
    ancestors = _find_ids(mail, "In-Reply-To")[:1] + _find_ids(mail, "References")[::-1]
    subject = _read_header(mail, "Subject")
    body = _read_body(mail, source.options.encoding, source.report)
    if body is None:
        return MEDIA
    name, address = _split_sender(_read_header(mail, "From"))
    tag = re.search(r"\[([^\s\[\]]+)\]", subject)
    listed = _find_ids(mail, "List-Id")
    return {
        "text": keep_own_words(body, is_reply=bool(ancestors or _REPLY.search(subject))),
        "sender": _identify(name, address),
        "author": name or address or None,
        "time": _read_time(mail, source.report),
        "message_id": next(iter(_find_ids(mail, "Message-ID")), None),
        # Where the mail that it answers was not sent to the list, an earlier one may have been.
        "reply_to": next(filter(known.__contains__, ancestors), next(iter(ancestors), None)),
        "channel": listed[0].partition(".")[0] if listed else tag and tag[1],
        "is_bot": _read_header(mail, "Auto-Submitted").lower().startswith("auto") or None,
    }


def _split_sender(header: str) -> tuple[str, str]:
    """Return the name and the address. Archives disguise addresses, which defeats `parseaddr`."""
    if header.endswith(")") and "<" not in header:
        address, _, name = header[:-1].partition("(")
    else:
        name, _, address = header.rpartition("<")
    address = address.partition(">")[0].strip().replace(" at ", "@")
    return re.sub(r'["\\]', "", name).strip(), address


def _identify(name: str, address: str) -> str:
    """Lists and trackers send everybody's mail from one address, as "Ann via the list"."""
    is_shared = " via " in name or re.match(r"no-?reply|notifications?@", address)
    return (name if is_shared else address or name).casefold()


def _find_ids(mail: Message, name: str) -> list[str]:
    value = "".join(_read_header(mail, name).split())
    return _ID.findall(value) or ([value] if "@" in value else [])


def _read_header(mail: Message, name: str) -> str:
    """Return a header as one line of text. One whose encoded words are broken keeps them."""
    header = next((value for key, value in mail.raw_items() if key.lower() == name.lower()), "")
    text = header.encode(errors="surrogateescape").decode(errors="replace")
    if "=?" in text:
        with suppress(MessageError, LookupError, ValueError):
            text = str(make_header(decode_header(text)))
    return " ".join(whole_characters(text).split())


def _read_time(mail: Message, report: Report) -> int | None:
    written = _read_header(mail, "Date")
    try:
        return parse_time(parsedate_to_datetime(written))
    except (ValueError, OverflowError):
        return time_if_clear(written, report)


def _read_body(mail: Message, encoding: str, report: Report, depth: int = 0) -> str | None:
    """Return the text of the parts that a mail program shows, or None if there is none."""
    if mail.get_content_disposition() == "attachment" or depth > _DEEPEST:
        return None
    if mail.get_content_maintype() == "multipart" and mail.is_multipart():
        parts = [part for part in mail.get_payload() if isinstance(part, Message)]
        if mail.get_content_subtype() == "alternative":
            parts.sort(key=lambda part: part.get_content_type() != "text/plain")
        bodies = filter(None, (_read_body(part, encoding, report, depth + 1) for part in parts))
        return (
            "\n".join(bodies) or None
            if mail.get_content_subtype() == "mixed"
            else next(bodies, None)
        )
    content = mail.get_payload(decode=True)
    if mail.get_content_type() not in ("text/plain", "text/html") or not isinstance(content, bytes):
        return None
    charset = mail.get_content_charset("us-ascii")
    try:  # Mail programs say Latin-1 where they mean Windows' characters.
        meant = {"us-ascii": encoding, "iso-8859-1": "cp1252"}.get(charset, charset)
        text = content.decode(meant, "replace")
    except (LookupError, ValueError):
        text = content.decode(encoding, "replace")
    report.leave_out(UNDECODED, count=text.count("\ufffd"))
    check_size(len(text))
    text = whole_characters(text).replace("\r\n", "\n")
    if mail.get_content_subtype() == "html":
        return PageText.convert(text)
    if str(mail.get_param("format")).lower() == "flowed":
        joint = "" if str(mail.get_param("delsp")).lower() == "yes" else " "
        lines = (line if line[:1] == ">" else line.removeprefix(" ") for line in text.split("\n"))
        flowed = (line[:-1] + joint if _is_flowed(line) else f"{line}\n" for line in lines)
        return "".join(flowed)
    return text


def _is_flowed(line: str) -> bool:
    return line.endswith(" ") and not line.startswith(">") and line != "-- "


def _list_headers(source: Source) -> Iterator[Object]:
    for _, record in _read_records(source):
        yield dict.fromkeys(record.pop("").keys()) | record


FORMAT = Format(
    _read,
    _recognizes,
    CHAT,
    Joining.REPLIES,
    is_text=True,
    has_fields=True,
    items=_list_headers,
    suffixes=_SUFFIXES,
    names="mbox",
    named_steps=1,
)
