"""What the gates do over SSH. Each step looks at the host first, so that it is safe to repeat."""
