"""`mpc.iterate` and `mpc.reveal`. `docs/spec/loops.md` describes how they are lowered."""
