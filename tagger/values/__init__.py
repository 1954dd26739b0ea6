"""This package works out what entities stand for: dates, times, amounts and the fullest forms of names."""
