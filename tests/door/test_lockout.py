import json

from edge_palm.door.claims import CLAIM_S, Expectation
from edge_palm.door.lockout import DOOR, FORGIVE_EVERY_S, Lockout


def after_failures(count, key=DOOR):
    lockout = Lockout({}, 0)
    for _ in range(count):
        lockout.fail(key, 0)
    return lockout


def test_the_delay_starts_at_five_failures_and_stops_growing_at_a_minute():
    delays = [after_failures(count).remaining_s(DOOR, 0) for count in (4, 5, 6, 7, 8, 5000)]
    assert delays == [0, 10, 20, 40, 60, 60]


def test_failures_under_a_claim_delay_that_person_alone_and_for_longer():
    lockout = after_failures(50, "a1")
    assert [lockout.remaining_s(key, 0) for key in ("a1", "b2", DOOR)] == [900, 0, 0]


def test_a_delay_survives_a_restart():
    saved = json.loads(json.dumps(after_failures(6).snapshot(5)))
    assert Lockout(saved, 1000).remaining_s(DOOR, 1000) == 20


def test_a_delay_that_was_over_does_not_come_back_but_its_failures_still_count():
    lockout = Lockout(after_failures(5).snapshot(11), 0)
    assert not lockout.delaying(0)
    lockout.fail(DOOR, 0)
    assert lockout.remaining_s(DOOR, 0) == 20


def test_failures_are_forgiven_one_by_one():
    lockout = after_failures(4)
    lockout.fail(DOOR, FORGIVE_EVERY_S)
    assert not lockout.delaying(FORGIVE_EVERY_S)
    assert lockout.snapshot(5 * FORGIVE_EVERY_S) == {}


def test_a_claim_admits_only_its_own_hands_once_and_for_a_while():
    idle = Expectation(required=True)
    claimed = idle.claimed("a1", ("left", "right"), now=0)
    assert claimed.admits("left") and not claimed.admits("other")
    for without in (idle, claimed.spent(), claimed.at(CLAIM_S)):
        assert not without.admits("left")
        assert without.number != claimed.number
