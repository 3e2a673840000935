from fixtures import create_topic, write
from prices import load


def test_the_last_price_of_each_item_is_loaded() -> None:
    write(create_topic("prices"), (f"item-{n % 50}={n}" for n in range(200)))
    assert load("prices") == {f"item-{n % 50}": n for n in range(150, 200)}
