from fixtures import create_topic, read_all
from ledger import Ledger


def test_the_entries_add_up() -> None:
    ledger = Ledger(create_topic("ledger"))
    for cents in (1200, -300, 450, 75):
        ledger.append(cents)
    assert sum(map(int, read_all("ledger"))) == 1425
