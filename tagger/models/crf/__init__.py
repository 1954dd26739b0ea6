"""The linear-chain conditional random field: features, their weights, and training."""
