"""What every step stands on: its declaration, its context and the chain of earlier steps."""
