"""Names as people type them: one form to show, one to compare and one to search."""

import unicodedata

from edge_palm.store.errors import InvalidInput

MAX_NAME_LENGTH = 200
JOINERS = "\u200c\u200d"  # invisible, but part of the spelling in Persian and Indic scripts
# Phones and word processors swap in the first of each pair as one types.
TYPOGRAPHY = str.maketrans("‘’ʼ“”‐‑–—", "'''\"\"----")


def clean_name(typed: str, what: str = "name") -> str:
    """The form that is kept and shown: composed, single-spaced, with nothing hidden in it."""
    visible = "".join(c for c in typed if c in JOINERS or unicodedata.category(c) != "Cf")
    name = unicodedata.normalize("NFC", " ".join(visible.split()))
    if len(name) > MAX_NAME_LENGTH:
        raise InvalidInput(f"the {what} is longer than {MAX_NAME_LENGTH} characters")
    if any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise InvalidInput(f"the {what} {name!r} holds a control character or is not UTF-8")
    if not search_form(name):
        raise InvalidInput(f"the {what} is empty")
    return name


def name_key(typed: str) -> str:
    """Equal for spellings that a reader takes for the same name."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", typed).casefold())
    shown = "".join(c for c in folded if unicodedata.category(c) not in ("Cf", "Cs"))
    return " ".join(shown.translate(TYPOGRAPHY).split())


def search_form(typed: str) -> str:
    """Without accents as well, so that "zoe" finds "Zoë" and sorts beside it."""
    letters = unicodedata.normalize("NFD", name_key(typed))
    return "".join(c for c in letters if unicodedata.category(c) != "Mn")
