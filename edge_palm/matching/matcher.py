"""A model put to work: it makes templates, and compares a probe with one."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from edge_palm.fingers import FingerTemplate, describe, majority
from edge_palm.hand import Origin, Side
from edge_palm.matching.confidence import RESEMBLANCE, best_of, fingers_count, fused
from edge_palm.matching.probe import Probe, View
from edge_palm.matching.template import Gate, Template
from edge_palm.model.file import Model
from edge_palm.palm.detail import blocks
from edge_palm.palm.embedding import Embedder
from edge_palm.palm.second_look import SETTLED


class Kept(View, Protocol):
    """What a template needs of a sample."""

    @property
    def origin(self) -> Origin: ...
    @property
    def relief(self) -> np.ndarray | None: ...


class Learned(NamedTuple):
    sample: Kept
    gate: str  # a Gate's value


class Matcher:
    """An instance belongs to one thread, because its interpreter does."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.embed = Embedder(model.graph)

    def template(
        self, enrolled: Sequence[Kept], learned: Sequence[Learned] = (), side: Side | None = None
    ) -> Template:
        samples = [*enrolled, *(each.sample for each in learned)]
        reliefs = [sample.relief for sample in enrolled if sample.relief is not None]
        seen_live = (sample.side for sample in enrolled if sample.origin == Origin.LIVE)
        fingers = np.stack([describe(sample.fingers) for sample in samples])
        return Template(
            blocks=np.stack([blocks(sample.crop) for sample in samples]),
            embeddings=np.stack([self.embed(sample.crop) for sample in samples]).astype(np.float16),
            has_palm=np.array([True] * len(enrolled) + [e.gate == Gate.PALM for e in learned]),
            fingers=FingerTemplate.fit(self.model.fingers, fingers),
            enrolled=len(enrolled),
            side=side or next(seen_live, None),
            relief=np.mean(reliefs, axis=0) if reliefs else None,
        )

    def rarities(self, probe: Probe, template: Template) -> np.ndarray:
        """How rare the probe's detail score against each palm sample is among strangers."""
        palms = template.blocks[template.has_palm]
        scores = probe.palm.windows.scores(palms)
        if scores[: template.enrolled].max() < SETTLED:
            scores = probe.palm.reconsider(palms, scores)
        return self.model.calibration.rarity(scores)

    def confidence(self, probe: Probe, template: Template, looks: int = 1) -> float:
        """Palm and fingers together, for one of `looks` looks at the hand."""
        rarities = self.rarities(probe, template)
        confidence = best_of(rarities, looks)
        resemblance = best_of(rarities[: template.enrolled], looks)
        if resemblance < RESEMBLANCE:
            return float(min(confidence, resemblance))
        if fingers_count(confidence):
            vote = majority(template.fingers.scores(self.model.fingers, probe.fingers))
            confidence = fused(confidence, vote >= self.model.fingers.accept)
        return float(confidence)
