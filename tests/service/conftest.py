from tests.cli.conftest import run  # noqa: F401
from tests.service.stores import one_database, path, store, url  # noqa: F401
