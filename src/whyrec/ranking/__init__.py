"""From a query to a list: resolve it, blend the sources, apply the rules, write the ledgers."""
