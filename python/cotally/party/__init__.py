"""One party's side of a job: compiling it, agreeing on it, running it and recording it."""
