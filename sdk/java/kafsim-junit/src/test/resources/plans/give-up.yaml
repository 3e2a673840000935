version: 1
steps:
  - do: give-up
    api: Produce
    nth: 1
