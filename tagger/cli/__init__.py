"""The `tagger` command: a file for each subcommand, with heavy imports inside the functions."""
