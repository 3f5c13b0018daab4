"""What runs under the user's own Python or Node. It stands alone, and imports nothing else of Symbolon."""
