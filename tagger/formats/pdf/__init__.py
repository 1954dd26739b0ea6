"""PDF files, whose lines are joined into running text."""
