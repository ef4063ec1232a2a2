import numpy as np
import pytest

from edge_palm.matching import EnrolmentError, Gallery, check_enrolment
from edge_palm_tools.datasets import read_entries
from edge_palm_tools.evaluation.scorers import score_matrix
from edge_palm_tools.metrics import Scores
from edge_palm_tools.views import Still, look_at


def across_visits(matcher, manifest, scorer, every):
    entries = read_entries(manifest)[::every]
    gallery, probes = ([entry for entry in entries if entry.session == visit] for visit in "12")
    scores = score_matrix(scorer, matcher.model, look_at(gallery), look_at(probes))
    same = np.array([[probe.subject == g.subject for g in gallery] for probe in probes])
    return Scores.of(scores[same], scores[~same])


def test_gabor_lda_reaches_its_target_on_unseen_palms(matcher, real_hands):
    assert across_visits(matcher, real_hands / "tongji/test.csv", "gabor-lda", 1).eer() <= 0.006


@pytest.mark.parametrize(("name", "every", "eer"), [("tongji", 5, 0.00005), ("xinhua", 3, 0.035)])
def test_confidence_separates_real_palms_and_keeps_its_claim(matcher, real_hands, name, every, eer):
    scores = across_visits(matcher, real_hands / name / "test.csv", "confidence", every)
    assert scores.eer() <= eer
    assert all(scores.fmr(k) <= 0.1**k for k in range(1, 7))


def test_an_average_of_many_palms_cannot_be_enrolled(matcher, real_hands):
    views = look_at(read_entries(real_hands / "coep/test.csv")[::7])
    average = np.mean([view.crop for view in views], axis=0)
    twice = [Still(average.astype(np.uint8)), Still(np.rint(average).astype(np.uint8))]
    with pytest.raises(EnrolmentError, match="too little fine detail"):
        check_enrolment(matcher, twice, Gallery({}.get))
