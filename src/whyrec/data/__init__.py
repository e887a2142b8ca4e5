"""Files and frames in; one validated Dataset, and its indexed Corpus, out."""
