"""What the training of every kind of model shares: the objective, the loop and held-out trials."""
