"""Sort words by what they look like: a flag, a file's name, a version and so on."""

import re

import numpy as np

from coarsen.core.ragged import Ints

ADDRESSES = ("", "<url>", "<path>")
NO_ADDRESS, URL, PATH = range(3)

_ADDRESS = re.compile(
    r"""
    ( [a-z][a-z0-9+]{1,15}://. | www\.\w | <url>$
    | (?:[\w-]{1,63}\.){1,6}
      (?: (?:com|org|net|edu|gov|io)(?:/|$) | (?:be|ca|co|de|fr|info|ly|me|uk|us)/ )
    )
  | ( (?: ~(?:[a-z]\w{0,31})? | \.\.? | \$\w{1,32} ) /
    | /[\w.*-]++/
    | /(?: bin|boot|cdrom|dev|etc|home|lib|media|mnt|opt|proc|root|run|sbin|srv|sys|tmp|usr|var )$
    | /(?: backups?|data|floppy|mount|storage|swap|temp|windows | [shv]d[a-z]\d{0,2} )$
    | /(?: \.[a-z] | [\w-]{1,60} \.[a-z] )                                 # /.config, /vmlinuz.old
    | (?: etc|usr|var|dev|proc|mnt|opt|tmp|s?bin | \.[a-z][\w-]{3,40} )/\w    # .config/mpv
    | (?: [\w-]{1,40}/ ){2,8} [\w-]{1,60} \.[a-z]                          # boot/grub/menu.lst
    | [a-z]:\\\w | <path>$
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)

_EXTENSIONS = """7z apk appimage avi bak bat bin bmp bz2 c cfg class cnf conf config cpp crt css csv
    dat db deb desktop diff dll dmg doc docx exe flac flv gif gpg gz h htm html img inf ini iso jar
    java jpeg jpg js json key ko list log lst md mkv mov mp3 mp4 mpg msi odt ogg patch pdf pem php
    pid pl png ppd pub py rar rb rpm rules run service sh sql svg swf sys tar tex tgz torrent ttf
    txt vdi wav wma wmv xls xml xz yaml yml zip"""

# FLAGS alone prove nothing, because "-jen" is as often a signature.
_SHAPE = re.compile(
    rf"""
      (?P<FLAG> --[a-z][\w-]+ (?:=.*)? | -[a-z]\d? )
    | (?P<FLAGS> -[a-z]\w{{1,11}} | -9 | [ugoa]*\+[rwxst]+ )
    | (?P<SCRIPT> \./ [\w+-]+ (?: \. (?:bin|pl|py|run|sh) )? )
    | (?P<PATH> \./ .* )
    | (?P<IP> \d{{1,3}} (?:\.\d{{1,3}}){{3}} )
    | (?P<FILE> [\w*.+~-]* \. (?: {"|".join(_EXTENSIONS.split())} )
              | (?! \.(?:com|net|org)$ ) (?-i: \.(?: [a-z][\w.-]{{2,}} | so | la ) )  # .bashrc
      )
    | (?P<VERSION> v?\d+ [.,] [\dx] [\w.+~-]* )
    | (?P<HYPHENATED> [a-z][\w.+]{{2,}} - \w[\w.+-]* )
    | (?P<DOTTED> [a-z][\w.+-]* )
    | (?P<END> )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ADDRESS_SHAPES = {URL: "URL", PATH: "PATH"}
SHAPES = (*_SHAPE.groupindex, "URL", "NAME", "CAPITALIZED", "NUMBER", "NUMBERED", "OTHER")


def address_kind(word: str) -> int:
    """Return the word's position in `ADDRESSES`. A lone `/join` is a chat command, not a path."""
    match = _ADDRESS.match(word)
    return match.lastindex or NO_ADDRESS if match else NO_ADDRESS


def address_kinds(words: list[str]) -> Ints:
    return np.array([NO_ADDRESS if w.isalnum() else address_kind(w) for w in words], np.uint8)


def shape_of(word: str) -> str:
    """Return one of SHAPES: END for the empty string beyond an utterance, OTHER if none fits."""
    if word.isalpha():
        return "NAME" if word.islower() else "CAPITALIZED"
    if word.isalnum():
        return "NUMBER" if word.isdigit() else "NUMBERED"
    if not word.startswith("./") and (kind := address_kind(word)):
        return _ADDRESS_SHAPES[kind]
    match = _SHAPE.fullmatch(word)
    return str(match.lastgroup) if match else "OTHER"
