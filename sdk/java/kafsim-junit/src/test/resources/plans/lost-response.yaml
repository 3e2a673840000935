version: 1
steps:
  - do: lost-response
    api: Produce
    nth: 1
