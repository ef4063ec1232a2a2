"""Card numbers, PINs and duress codes: what is typed or swiped to claim to be someone."""

import re
import unicodedata

from edge_palm.store.errors import InvalidInput
from edge_palm.store.records import CodeKind

CODE_NAMES: dict[CodeKind, str] = {"card": "card number", "pin": "PIN", "duress": "duress code"}


def plain_code(typed: str) -> str:
    """Without the spaces, dashes and colons that cards are printed with."""
    return re.sub(r"[\s:-]", "", unicodedata.normalize("NFKC", typed)).upper()


def code_number(typed: str) -> str:
    """Readers pad a card's number with zeros and spreadsheets drop them: it is the same card."""
    return plain_code(typed).lstrip("0")


def check_code(kind: CodeKind, typed: str) -> None:
    """The message never repeats the code, since messages get logged."""
    if kind == "card":
        if not re.fullmatch(r"[0-9A-Z]{1,64}", code_number(typed)):
            raise InvalidInput("a card number is up to 64 digits and letters, and not only zeros")
    elif not re.fullmatch(r"[0-9]{4,12}", plain_code(typed)):
        raise InvalidInput(f"a {CODE_NAMES[kind]} is 4 to 12 digits")
