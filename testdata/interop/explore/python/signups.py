"""Registers users. The mistake: one write of hundreds is flushed, and its future is never read."""

from kafka import KafkaProducer

from settings import BOOTSTRAP, MENDED


class Signups:
    def __init__(self, users: str, imports: str, client_id: str) -> None:
        self.users = users
        self.imports = imports
        self.producer = KafkaProducer(
            bootstrap_servers=BOOTSTRAP.split(","), client_id=client_id, acks="all", enable_idempotence=True
        )

    def import_users(self, names: list[str]) -> None:
        for name in names:
            self.producer.send(self.users, name.encode()).get()
        receipt = self.producer.send(self.imports, f"imported {len(names)}".encode())
        self.producer.flush()
        if MENDED:
            receipt.get()

    def close(self) -> None:
        self.producer.close()
