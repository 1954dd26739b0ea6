"""Tables of cells: their dialect, their header, and the place of each cell in the source."""
