"""A program as data: its declarations and its steps. `docs/spec/study.md` has the format."""
