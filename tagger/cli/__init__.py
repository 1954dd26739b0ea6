"""The `tagger` command has a file for each subcommand, with heavy imports inside the functions."""
