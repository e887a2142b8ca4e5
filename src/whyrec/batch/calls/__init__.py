"""Call lists: the lists of many customers or open deals, as a table to hand to a sales team."""
