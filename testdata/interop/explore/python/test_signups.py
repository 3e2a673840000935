from contextlib import closing

from fixtures import create_topic, random_name, read_all
from signups import Signups


def test_imported_users_are_published() -> None:
    users, imports = create_topic(random_name("users")), create_topic(random_name("imports"))
    names = [random_name("user") for _ in range(300)]
    with closing(Signups(users, imports, random_name("signups"))) as signups:
        signups.import_users(names[:180])
        signups.import_users(names[180:])
    assert read_all(users) == names
