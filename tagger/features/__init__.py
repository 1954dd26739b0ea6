"""The features of a word before any model weighs them: its spelling, the lists that hold it, and its vectors."""
