"""The training of all models shares these parts: the objective, the loop over epochs, and held-out data."""
