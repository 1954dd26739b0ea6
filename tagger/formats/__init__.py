"""Files and the hub: one registry of formats, each with its reader and its writer.

Corpora come in through `sources.read`, and anything to be tagged through `passages.read_passages`. Both ask `registry`
for a file's format. The formats are in `annotated`, `mail`, `office`, `pdf`, `prose`, `records`, `token_rows` and
`tools`. What they share is in `base`, in `tables` for cells of text, and in `columnar` for Arrow's typed columns.
"""
