"""The study that the wizard edits, its runner, the project file and the command line."""
