"""Work that one owner does in the clear, and proves. `docs/spec/owners.md` has the proofs."""

from cotally.lower.owners.blocks import by_owner, jointly_by_owner, owners_ranges

__all__ = ["by_owner", "jointly_by_owner", "owners_ranges"]
