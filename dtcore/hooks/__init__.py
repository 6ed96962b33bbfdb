"""The contract between the builder and its components: hooks, what they are shown, and traits."""
