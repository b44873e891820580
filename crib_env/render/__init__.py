"""Games as text and as pictures."""
