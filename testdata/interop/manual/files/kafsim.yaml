topics:
  - name: orders
    partitions: 1
    seed: orders.jsonl
