"""What a word's spelling says of it: its shape, and the entity that it names."""

import re

ADDRESS = re.compile(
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
EXTENSIONS = """7z apk appimage avi bak bat bin bmp bz2 c cfg class cnf conf config cpp crt css csv
    dat db deb desktop diff dll dmg doc docx exe flac flv gif gpg gz h htm html img inf ini iso jar
    java jpeg jpg js json key ko list log lst md mkv mov mp3 mp4 mpg msi odt ogg patch pdf pem php
    pid pl png ppd pub py rar rb rpm rules run service sh sql svg swf sys tar tex tgz torrent ttf
    txt vdi wav wma wmv xls xml xz yaml yml zip"""
SHAPES = {
    "FLAG": r"--[a-z][\w-]+(=.*)?|-[a-z]\d?",
    "FLAGS": r"-[a-z]\w{1,11}|-9|[ugoa]*\+[rwxst]+",
    "SCRIPT": r"\./[\w+-]+(\.(bin|pl|py|run|sh))?",
    "PATH": r"\./.*",
    "IP": r"\d{1,3}(\.\d{1,3}){3}",
    "FILE": rf"[\w*.+~-]*\.({'|'.join(EXTENSIONS.split())})"
    r"|(?!\.(com|net|org)$)(?-i:\.([a-z][\w.-]{2,}|so|la))",
    "VERSION": r"v?\d+[.,][\dx][\w.+~-]*",
    "HYPHENATED": r"[a-z][\w.+]{2,}-\w[\w.+-]*",
    "DOTTED": r"[a-z][\w.+-]*",
}
ENDINGS = """amd64 base based bin cli client common core daemon data dbg dev devel dkms doc docs
    extra extras full generic git gtk i386 minimal nox plugin plugins qt related server source
    specific tools utils x11"""
ENDING = re.compile(
    rf"(-({'|'.join(ENDINGS.split())})|\.so(\.\d+)*|([-_]v?|(?<=[a-z+]))\d[\d.]*(-\d+)*)$"
)
MODELS = (
    r"(ath|bond|br|em|eth|mon|ppp|ra|tap|tun|usb|vboxnet|virbr|vmnet|wifi|wlan|wwan)\d",
    r"(fb|fd|hci|hd|ich|loop|lp|md|md12|scd|sr|tty|ttyacm|ttys|ttyusb)\d",
    r"(en|wl)[ops]\d\w*",
    r"(alc|ar|bcm|fx-?|gf|gma?|gt[sx]?|hd|ich|ipw|[mn]x|ov|qca|rtl?|r[vx]|vt)\d{3,4}[a-z]{0,3}",
    r"(dv|dwl-g?|mp|wg|wna|wpc|wrt|wusb|[cdegimnrtvxyz])\d{3,4}[a-z]{0,3}",
    r"\d{3,4}(gs|gt[sx]?|ti|xt)",
)
PLACEHOLDERS = "foo bar blah name app program some what any every xx xyz pkg pkag packg packag"


def address_of(word):
    match = ADDRESS.match(word)
    return match and ("<url>" if match[1] else "<path>")


def shape_of(word):
    if word.isalpha():
        return "NAME" if word.islower() else "CAPITALIZED"
    if word.isalnum():
        return "NUMBER" if word.isdigit() else "NUMBERED"
    if address_of(word) and not word.startswith("./"):
        return address_of(word).strip("<>").upper()
    for shape, pattern in SHAPES.items():
        if re.fullmatch(pattern, word, re.IGNORECASE):
            return shape
    return "OTHER"


def stems_of(word):
    ending = ENDING.search(word, 3)
    return [word, *stems_of(word[: ending.start()])] if ending else [word]


def argument_name(word):
    if len(word) <= 60 and not word.startswith(tuple(PLACEHOLDERS.split())):
        return stems_of(word)[-1]
    return None


def derived_name(word, lexicon):
    def first_listed(*forms):
        sure = [form for form in forms if form not in lexicon.ambiguous_entities]
        return next((lexicon.entities[form] for form in sure if form in lexicon.entities), None)

    shape, word = shape_of(word), word.lower()
    if shape == "FILE":
        *_, stem, extension = word.split(".")
        return first_listed(f"{stem}.{extension}", f".{extension}", extension) or "<file>"
    if shape in ("IP", "VERSION"):
        return first_listed("ip" if shape == "IP" else version_form(word))
    if shape not in ("HYPHENATED", "DOTTED", "NUMBERED") or len(word) > 60:
        return None
    if re.fullmatch(r"(s|h|v|xv)d[a-z]\d\d?", word):
        return word.rstrip("0123456789")
    if re.fullmatch(r"(nvme\dn\d|mmcblk\d)(p\d\d?)?", word):
        return word.split("p")[0]
    if any(re.fullmatch(model, word) for model in MODELS):
        return word
    stems, parts = stems_of(word), word.split("-")
    if re.match(r"lib(?!er|ra|re)|.*-(bin|common|dbg|dev|devel|dkms|tools|utils)$", word):
        return first_listed(*stems) or stems[-1]
    return first_listed(*stems, *("-".join(parts[:-cut]) for cut in range(1, len(parts))))


def version_form(word):
    if re.fullmatch(r"2\.6\.[\dx].*|[3-7]\.\d+\.\d+-\d+(-[a-z].*)?", word):
        return "kernel"
    release = re.match(r"(\d\d?)[.,](0?\.?[46]|10)(?!\d)", word)
    return release and f"{release[1]}.{int(release[2].replace('.', '')):02}"
