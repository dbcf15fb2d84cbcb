"""Take markup out of a text before it is tokenized, so that `div` and `href` are no words.

A text is HTML if it has a closing tag, a line break or a tag with an attribute. A lone `<div>` is
more likely what the text is about, and so is anything between backticks.
"""

import html
import html.entities
import re
from collections.abc import Callable, Sequence

_INLINE = (
    "a|abbr|b|big|cite|code|del|em|font|i|ins|kbd|mark|s|small|span|strike|strong|sub|sup|tt|u"
)
_BLOCK = (
    "article|blockquote|body|br|center|col|colgroup|dd|div|dl|dt|figcaption|figure|footer|h[1-6]"
    "|head|header|hr|html|img|li|link|meta|o:p|ol|p|pre|section|table|tbody|td|tfoot|th|thead|tr|ul"
)
_ATTRIBUTE = r"""\s++[\w:-]{1,40}+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++))?+"""
_CODE = r"(?P<code>```(?:[^`]|`(?!``))*+(?:```)?|`[^`\n]{1,500}+`)"
_ENTITY = r"(?P<entity>&(?:[A-Za-z]\w{1,30}|\#\d{1,7}|\#[xX][0-9a-fA-F]{1,6});)"
# `</s>` is also a corpus's marker, and so shows nothing.
_SIGN_OF_HTML = re.compile(
    rf"{_CODE}|</(?!s>)(?:{_INLINE}|{_BLOCK})>|<br ?/?>|<(?:{_INLINE}|{_BLOCK})\s++[\w:-]++=",
    re.IGNORECASE,
)
_HTML = re.compile(
    rf"""{_CODE} | {_ENTITY}
      | </?(?: (?P<inline>{_INLINE}) | {_BLOCK} ) (?:{_ATTRIBUTE}){{0,50}}+ \s*+ /?>
      | <(?P<hidden>style|script|title)\b [^<]*+ </(?P=hidden)>
      | <!-- (?: [^-<] | -(?!->) | <(?!!--) )*+ --> | <!doctype [^<>]*+ >""",
    re.IGNORECASE | re.VERBOSE,
)
_ENTITIES = re.compile(f"{_CODE}|{_ENTITY}")
_ITALICS = re.compile(
    rf"{_CODE}|(?<![^\s*~(\"“])_(?P<italic>[^\s_][^_\n]{{0,200}}+)(?<=\S)_(?![\w/]|\.\w)"
)


def list_signs(*, has_italics: bool) -> bytes:
    """Return the signs of which a text must hold one to have markup."""
    return b"<&_" if has_italics else b"<&"


def remove_markup(
    texts: Sequence[str], is_protected: Callable[[str, int], bool], *, has_italics: bool
) -> Sequence[str]:
    """Return the texts without tags or `_` around italics, and with their entities decoded."""

    def replace(markup: re.Match[str]) -> str:
        if markup["code"] or is_protected(markup.string, markup.start()):
            return markup[0]
        if markup.lastgroup == "entity":
            return html.unescape(markup[0]) if _is_entity(markup[0]) else markup[0]
        if markup.re is _ITALICS:
            return markup["italic"]
        return "" if markup["inline"] else " "

    def remove(text: str) -> str:
        if "<" in text and any(not sign["code"] for sign in _SIGN_OF_HTML.finditer(text)):
            text = _HTML.sub(replace, text)
        elif "&" in text:
            text = _ENTITIES.sub(replace, text)
        return _ITALICS.sub(replace, text) if has_italics and "_" in text else text

    return [remove(text) if "<" in text or "&" in text or "_" in text else text for text in texts]


def _is_entity(text: str) -> bool:
    """`html.unescape` alone would turn `&notes;` into `¬es;`."""
    return text[1] == "#" or text[1:] in html.entities.html5
