"""A generated software marketplace to try whyrec on.

Every company, product and review is invented, and the patterns in the data are planted.
It shows how whyrec behaves, and says nothing about how accurate it is.
"""

from whyrec.sample.files import write
from whyrec.sample.generate import marketplace

__all__ = ["marketplace", "write"]
