import pytest

from featfw import cached_bytes
from featfw.cache.store import cache_path

LARGE = bytes(range(256)) * 10_000


def test_it_is_made_once_for_each_key():
    assert cached_bytes("../net", "1", lambda: LARGE) == LARGE
    assert cached_bytes("../net", "1", lambda: b"second") == LARGE
    assert cached_bytes("../net", "2", lambda: b"third") == b"third"


@pytest.mark.parametrize("place", [0.2, 0.8])
def test_a_damaged_part_has_the_whole_made_again(place):
    cached_bytes("net", "", lambda: LARGE)
    content = bytearray(cache_path().read_bytes())
    content[int(place * len(content)) // 4096 * 4096 + 100] ^= 1
    cache_path().write_bytes(content)
    assert cached_bytes("net", "", lambda: b"second") == b"second"
    assert cached_bytes("net", "", lambda: b"third") == b"second"


def test_it_works_where_nothing_can_be_written():
    cache_path().mkdir(parents=True)
    assert cached_bytes("net", "", lambda: b"first") == b"first"


def test_what_is_larger_than_the_cache_is_made_each_time(monkeypatch):
    monkeypatch.setenv("FEATFW_CACHE_MB", "1")
    assert cached_bytes("net", "", lambda: LARGE) == LARGE
    assert cached_bytes("net", "", lambda: b"second") == b"second"
