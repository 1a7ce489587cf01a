"""`seal`, as a program calls it."""

from cotally.frontend.functions import recorded
from cotally.lower.sealing import circuits

seal = recorded(circuits.seal, always=True)
