import pytest

from caps import capped


def test_a_cap_passes_results_on_and_stops_what_takes_too_much_memory():
    assert capped(lambda size: len(bytearray(size)), 10**7, memory_mb=50) == 10**7
    with pytest.raises(MemoryError):
        capped(bytearray, 10**8, memory_mb=50)
