# ruff: noqa: RUF001
"""Between text as it is stored and its glyphs as a recogniser meets them, from left to right.

The glyphs differ from the text in four ways. Arabic is reversed, a Korean syllable is its two or three
letters, Devanagari's short i stands before its consonants, and Cyrillic that looks like Latin is Latin.
"""

import re
import string
import unicodedata

_BLOCKS = {
    "cyrillic": "\u0400-\u052f",
    "korean": "\u1100-\u11ff\u3130-\u318f\uac00-\ud7af",
    "arabic": "\u0600-\u06ff",
    "devanagari": "\u0900-\u097f",
}
SCRIPTS = tuple(_BLOCKS)
LETTERS = {script: re.compile(f"[{block}]") for script, block in _BLOCKS.items()}
UNKNOWN = "\ufffd"
"""The glyph for a letter of these scripts that is not in the alphabet, such as Persian's or Kazakh's own."""

_CYRILLIC_TWINS, _LATIN_TWINS = "АВЕКМНОРСТХІЈаеорсухіј", "ABEKMHOPCTXIJaeopcyxij"
_TO_LATIN = str.maketrans(_CYRILLIC_TWINS, _LATIN_TWINS)
_TO_CYRILLIC = str.maketrans(_LATIN_TWINS, _CYRILLIC_TWINS)
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")


def _between(*ranges: str) -> str:
    return "".join(chr(code) for ends in ranges for code in range(ord(ends[0]), ord(ends[1]) + 1))


_CYRILLIC = _between("Ая") + "ЁёЄєЇїҐґЎўЂђЉљЊњЋћЏџ"
_KOREAN = _between("\u1100\u1112", "\u1161\u1175", "\u11a8\u11c2")
_ARABIC = _between("\u0621\u063a", "\u0641\u0652", "\u0660\u066c") + "،؛؟"
_DEVANAGARI = _between("\u0901\u0903", "अऋ", "एऑ", "ओन", "पर", "वह", "\u093e\u0943", "\u0947\u0949", "।९")
_DEVANAGARI += "लळ॰\u093c\u0945\u094b\u094c\u094d"
_COMMON = string.ascii_letters + string.digits + string.punctuation + " «»–—•·°€£₽₩₹№×" + UNKNOWN
ALPHABET = ("", *sorted(set((_COMMON + _CYRILLIC + _KOREAN + _ARABIC + _DEVANAGARI).translate(_TO_LATIN))))
"""The recogniser's classes. The first is the blank between glyphs."""
_KNOWN = frozenset(ALPHABET)

_CONSONANTS = "(?:[क-ह]\u093c?\u094d)*[क-ह]\u093c?"
_SHORT_I_AFTER, _SHORT_I_BEFORE = re.compile(f"({_CONSONANTS})(ि)"), re.compile(f"ि{_CONSONANTS}")
_SYLLABLE = re.compile("[\u1100-\u1112][\u1161-\u1175][\u11a8-\u11c2]?|.", re.DOTALL)
RIGHT_TO_LEFT = "\u061b\u061f\u0621-\u065f\u066e-\u06d3"
_NUMBER = r"(?:(?<!\S)[-+])?[$€£]?\d+(?:[.,:/٫٬{}]\d+)*[%°]?"
# A run with a Latin letter in it goes from left to right as a whole. Without one, each number does.
_LATIN_RUN = rf"(?=[^{RIGHT_TO_LEFT}]*[A-Za-z])[@#]?[A-Za-z0-9](?:[^{RIGHT_TO_LEFT}]*[A-Za-z0-9])?"
_ARABIC_RUN = re.compile(f"[{RIGHT_TO_LEFT}](?:[^A-Za-z]*[{RIGHT_TO_LEFT}])?")
# Unicode's bidirectional algorithm lets a hyphen join digits only until the first Arabic letter.
_FORWARD, _LEADING = (re.compile(f"{_LATIN_RUN}|{_NUMBER.format(joins)}") for joins in ("", "+-"))
_BROKEN = re.compile(
    f"{UNKNOWN}|[\u1100-\u11ff]"  # A Korean letter outside a syllable.
    "|[A-Za-z][\u0400-\u052f]|[\u0400-\u052f][A-Za-z]"  # A word in two alphabets.
    "|(?<![क-ह\u093c])[\u093c\u093e-\u094d]"  # A vowel sign without its consonant.
)


def script_of(text: str) -> str | None:
    """Which of the four scripts has the most characters in `text`."""
    counts = {script: len(letters.findall(text)) for script, letters in LETTERS.items()}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def is_known(letter: str) -> bool:
    return _KNOWN.issuperset(_split(letter))


def capitals() -> dict[str, str]:
    """The glyph of each small Cyrillic letter, and that of its capital."""
    small = sorted(set((_CYRILLIC + _CYRILLIC_TWINS).lower()))
    return {_split(letter): _split(letter.upper()) for letter in small}


def is_whole(text: str) -> bool:
    """False for what no writer would type, and so must be a misreading."""
    return not _BROKEN.search(text)


def to_glyphs(shown: str) -> str:
    """The glyphs of a line whose Arabic has already been turned."""
    glyphs = _split(_SHORT_I_AFTER.sub(r"\2\1", shown))
    return "".join(glyph if glyph in _KNOWN else UNKNOWN for glyph in glyphs)


def to_text(glyphs: str, places: list[float], *, cyrillic: bool) -> tuple[str, list[float]]:
    """The text in NFC, and each character's place. `cyrillic` says that the line may be written in it."""
    order = list(range(len(glyphs)))
    for match in _SHORT_I_BEFORE.finditer(glyphs):
        order[match.start() : match.end()] = [*range(match.start() + 1, match.end()), match.start()]
    text, turn = turned("".join(glyphs[i] for i in order))
    places = [places[order[i]] for i in turn]
    units = [unit.span() for unit in _SYLLABLE.finditer(text)]
    text = unicodedata.normalize("NFC", _with_cyrillic(text) if cyrillic else text)
    places = [sum(places[start:end]) / (end - start) for start, end in units]
    # NFC also joins a few rare letters with their marks, which shifts what follows by one character.
    return text, [places[i * len(places) // len(text)] for i in range(len(text))]


def turned(line: str) -> tuple[str, list[int]]:
    """A line with Arabic in it as it is stored, given it as it is shown. Also where each character was."""
    letters = re.findall(f"[{RIGHT_TO_LEFT}A-Za-z]", line)
    latin = [letter.isascii() for letter in letters]
    if all(latin):
        return line, list(range(len(line)))
    # Pixels do not give a paragraph's direction. Latin at both ends, and for the most part, suggests it.
    forward = latin[0] and latin[-1] and 2 * sum(latin) > len(latin)
    order, characters = list(range(len(line))), list(line)
    for start, end in [run.span() for run in _ARABIC_RUN.finditer(line)] if forward else [(0, len(line))]:
        characters[start:end] = line[start:end].translate(_MIRRORED)
        last = max(run.end() for run in _ARABIC_RUN.finditer(line, start, end))
        for run in (*_FORWARD.finditer(line, start, last), *_LEADING.finditer(line, last, end)):
            first, stop = _with_brackets(line, *run.span())
            characters[first:stop] = line[first:stop]
            order[first:stop] = order[first:stop][::-1]
        order[start:end] = order[start:end][::-1]
    return "".join(characters[i] for i in order), order


def _with_brackets(line: str, start: int, end: int) -> tuple[int, int]:
    """A bracket that opens inside a Latin run closes in it too."""
    run = line[start:end]
    return start, end + (run.count("(") > run.count(")") and line[end : end + 1] == ")")


def _split(text: str) -> str:
    syllables = re.sub("[\uac00-\ud7a3]+", lambda run: unicodedata.normalize("NFD", run[0]), text)
    return syllables.translate(_TO_LATIN)


def _with_cyrillic(text: str) -> str:
    """Gives each word one alphabet. A word that could be in either is Cyrillic, but for an acronym."""

    def resolved(match: re.Match[str]) -> str:
        word = match[0]
        cyrillic = word.translate(_TO_CYRILLIC)
        coded = text[match.end() : match.end() + 1].isdigit()
        acronym = word.isascii() and word.isupper() and (coded or (len(word) > 1 and not text.isupper()))
        latin = word.isascii() and re.search("[A-Za-z]", cyrillic)
        return word if acronym or latin else cyrillic

    return re.sub(r"[^\W\d_]+", resolved, text)
