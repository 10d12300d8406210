"""Gates: resources that exist once a condition holds.

`base` says what a kind of gate is, `lifecycle` when it runs, and `loop` how it waits. Each kind has a file of its own.
"""
