"""This package puts jobs behind HTTP, each with a page. It needs the `web` extra."""
