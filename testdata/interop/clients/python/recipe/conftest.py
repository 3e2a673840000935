import json
import os
from collections.abc import Callable
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest


@pytest.fixture
def kafsim() -> Callable[[str, object], None]:
    """Reset the cluster, and give a function that posts to its control API."""

    def post(path: str, body: object) -> None:
        try:
            urlopen(os.environ["KAFSIM_URL"] + path, json.dumps(body).encode()).close()
        except HTTPError as refusal:
            pytest.fail(refusal.read().decode())

    post("/v1/reset", {})
    return post
