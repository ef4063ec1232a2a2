"""One against many on real hands: what the shortlist loses, and whole photos as a door sees them.

    python -m checks.searching DATA

Exits with 1 if anyone is accepted as someone else.
"""

import sys
from collections import Counter
from pathlib import Path

import click
import numpy as np

from checks.real_sets import entries_of, folds
from edge_palm.fingers import describe, majority
from edge_palm.matching import Attempt, Matcher
from edge_palm.matching.attempt import SHORTLIST
from edge_palm.matching.template import read_summary
from edge_palm.model.file import load_model
from edge_palm_tools.evaluation.searching import Hand, enrol_all, gallery_of
from edge_palm_tools.evaluation.study import by_hand
from edge_palm_tools.perturb import perturb
from edge_palm_tools.views import look_at

DOOR = 10_000  # hands
PERTURBATIONS = 3  # of each photo


def shortlist_loss(name: str, matcher: Matcher, hands: dict[str, Hand]) -> None:
    """The share of strangers who outrank the true hand, scaled up to a full door."""
    templates = enrol_all(matcher, hands)
    means = np.stack([read_summary(template.summary).embedding for template in templates.values()])
    probes = [(row, p) for row, name in enumerate(templates) for p in hands[name].probes if p]
    cosines = np.stack([matcher.embed(probe.crop) for _, probe in probes]) @ means.T
    own = np.array([row for row, _ in probes])[:, None] == np.arange(len(means))
    by_rank = (cosines > cosines[own][:, None]).sum(axis=1) / (len(means) - 1)
    pooled = 1 - np.searchsorted(np.sort(cosines[~own]), cosines[own]) / (~own).sum()
    print(
        f"{name}, shortlist of {SHORTLIST} in {DOOR:,}: of {len(probes):,} probes among"
        f" {len(means)} hands, {(by_rank * DOOR >= SHORTLIST).sum()} lost by their own ranks and"
        f" {(pooled * DOOR >= SHORTLIST).sum()} by all strangers' cosines pooled"
    )


def whole_photos(data: Path) -> bool:
    """Each half is enrolled in turn, and the other half are strangers."""
    entries = entries_of(data, "coep")
    clean = look_at(entries)
    series = [("as they are", clean)] + [
        ("perturbed", look_at(entries, lambda photo, i, n=n: perturb(photo, 5000 * n + i)))
        for n in range(1, PERTURBATIONS + 1)
    ]
    hands, counts = by_hand(entries, clean, 2), {label: Counter() for label, _ in series}
    shortlist_loss("coep", Matcher(load_model()), hands)
    for half, matcher in folds(entries):
        templates = enrol_all(matcher, {name: hands[name] for name in half})
        gallery, fingers = gallery_of(templates), matcher.model.fingers
        for label, views in series:
            count = counts[label]
            for name, hand in by_hand(entries, views, 2).items():
                for probe in hand.probes if name in half else hand.enrolled + hand.probes:
                    match = probe and Attempt(matcher, gallery).add(probe, live=False)
                    accepted = match.hand_id if match and match.accepted else None
                    count["true photos" if name in half else "strangers' photos"] += 1
                    count["rejected or unusable"] += name in half and accepted != name
                    count["accepted as someone else"] += accepted not in (name, None)
                    if probe and name in half:
                        features = describe(probe.fingers)
                        for other, template in templates.items():
                            kind = "true" if other == name else "strangers'"
                            vote = majority(template.fingers.scores(fingers, features))
                            count[f"{kind} finger votes"] += 1
                            count[f"{kind} finger votes won"] += bool(vote >= fingers.accept)
    for label, count in counts.items():
        print(f"coep {label}: " + ", ".join(f"{n:,} {what}" for what, n in count.items()))
    return not any(count["accepted as someone else"] for count in counts.values())


@click.command()
@click.argument("data", type=Path)
def main(data: Path) -> None:
    for name in ("tongji", "xinhua"):
        entries = entries_of(data, name)
        shortlist_loss(name, Matcher(load_model()), by_hand(entries, look_at(entries), 3))
    sys.exit(not whole_photos(data))


if __name__ == "__main__":
    main()
