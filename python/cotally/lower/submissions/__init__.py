"""Inputs from contributors who submit a file and leave. `docs/spec/submissions.md` has more.

- `limbs`, `shares`: a contributor's values as small numbers, tagged and split among the parties.
- `codes`: the invitations that show each party who a contributor is.
- `files`: a submission, with each party's part in an envelope.
- `circuits`: their way into the computation, and the checks on it.
"""
