from contextlib import closing

from fixtures import create_topic, patiently, write
from invoices import Billing


def test_every_order_is_billed() -> None:
    orders = [f"order-{n}" for n in range(200)]
    write(create_topic("orders"), orders)
    with closing(Billing("orders", create_topic("invoices"))) as billing:
        for _ in patiently():
            billing.bill_some()
            if len(billing.billed) >= len(orders):
                break
    assert billing.billed == {order.encode() for order in orders}
