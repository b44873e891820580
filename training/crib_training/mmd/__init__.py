"""Self-play policy gradient, with magnetic mirror descent's regulariser."""
