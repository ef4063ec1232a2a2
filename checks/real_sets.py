"""The three test sets, each with a model that was not fitted on the hands it is used on."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from edge_palm.matching import Matcher
from edge_palm.model.file import load_model
from edge_palm_tools.datasets import Entry, natural, read_entries
from edge_palm_tools.training.trainer import fit_fingers


def entries_of(data: Path, name: str, split: str = "test") -> list[Entry]:
    return read_entries(data / name / f"{split}.csv")


def folds(entries: list[Entry]) -> Iterator[tuple[set[str], Matcher]]:
    """Each half of the hands, and the shipped model with its fingers refitted on the other half."""
    subjects = sorted({entry.subject for entry in entries}, key=natural)
    for half in ({*subjects[: len(subjects) // 2]}, {*subjects[len(subjects) // 2 :]}):
        fingers = fit_fingers([entry for entry in entries if entry.subject not in half], seed=1000)
        yield half, Matcher(replace(load_model(), fingers=fingers))
