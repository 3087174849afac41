---
argument_specs:
  main:
    short_description: Run a play whole, or not at all
    description: >-
      It refuses options that would skip a part of the play, and cleans up after an interruption.
