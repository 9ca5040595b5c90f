"""Coverage-guided fuzzing. README.md in this folder says how it is run."""
