"""Work out the config that the user did not write: tables, shapes, roles and joins."""
