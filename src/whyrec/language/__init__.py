"""From words to a query: the data's vocabulary, and what a sentence wants of it."""
