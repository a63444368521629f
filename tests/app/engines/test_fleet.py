import asyncio
from collections import Counter

from app.engines.vllm.fleet import Fleet

SCREENS = [f"screen {number}" for number in range(2000)]


def fleet_of(ports):
    """Only chosen from: nothing connects to these."""
    fleet = Fleet([f"http://127.0.0.1:{port}" for port in ports])
    asyncio.run(fleet.discover())
    for server in fleet.servers:
        server.problem = None
    return fleet


def places(fleet):
    return [fleet.choose(screen)[0].url.port for screen in SCREENS]


def test_gateways_agree_and_a_lost_engine_moves_only_its_own_screens():
    before, after = places(fleet_of([1, 2, 3, 4])), places(fleet_of([3, 2, 1]))
    assert all(450 < count < 550 for count in Counter(before).values())
    assert all(old in (new, 4) for old, new in zip(before, after, strict=True))


def test_a_popular_screen_cannot_swamp_one_engine():
    fleet = fleet_of([1, 2, 3, 4])
    for _ in range(100):
        fleet.choose("popular")[0].load += 1
    assert max(server.load for server in fleet.servers) <= 1.25 * 25 + 3


def test_a_follow_up_goes_where_its_screen_spilled_to():
    fleet = fleet_of([1, 2])
    usual, _ = fleet.choose("screen")
    usual.load = 9
    other, reason = fleet.choose("screen")
    other.seen["image"], usual.load = True, 0
    assert (reason, fleet.choose("screen", "image")) == ("load", (other, "screen"))


def test_a_name_with_addresses_of_both_kinds_is_one_engine():
    fleet = Fleet(["http://localhost:1", "http://127.0.0.1:1"])
    asyncio.run(fleet.discover())
    assert [str(server.url) for server in fleet.servers] == ["http://127.0.0.1:1"]
