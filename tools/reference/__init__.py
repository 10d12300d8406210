"""The generated reference: its config and API pages, and the JSON Schema of a stack's file."""
