"""`mpc.noisy`: how far one row can move a result, the noise that hides it, and what is spent.

`docs/spec/noise.md` has the arguments.
"""
