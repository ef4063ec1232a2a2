import pytest

from edge_palm.matching import (
    MAX_ENROLLED,
    AlreadyEnrolled,
    DifferentHands,
    EnrolmentError,
    check_enrolment,
)
from edge_palm_tools.evaluation.searching import gallery_of
from tests.palm.crops import sample


@pytest.mark.parametrize("odd", [0, 1, 2])
def test_the_photo_of_another_hand_is_named(matcher, odd):
    samples = [sample(1, 0), sample(1, 1)]
    check_enrolment(matcher, samples, gallery_of({}))
    samples.insert(odd, sample(2))
    with pytest.raises(DifferentHands, match=f"photo {odd + 1} "):
        check_enrolment(matcher, samples, gallery_of({}))


def test_a_hand_cannot_be_enrolled_twice(matcher, templates):
    with pytest.raises(AlreadyEnrolled) as refusal:
        check_enrolment(matcher, [sample(2, 2), sample(2, 3)], gallery_of(templates))
    assert refusal.value.hand_id == "2"


@pytest.mark.parametrize("count", [0, 1, MAX_ENROLLED + 1])
def test_too_few_or_too_many_samples_are_refused(matcher, count):
    with pytest.raises(EnrolmentError, match=f"not {count}"):
        check_enrolment(matcher, [sample(1)] * count, gallery_of({}))


def test_one_picture_given_twice_is_not_two_photos(matcher):
    with pytest.raises(EnrolmentError, match="same picture"):
        check_enrolment(matcher, [sample(1), sample(1)], gallery_of({}))
