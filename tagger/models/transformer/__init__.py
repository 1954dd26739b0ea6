"""Fine-tuning a Hugging Face encoder. Torch is imported only once a model is trained or loaded."""
