# Follows readings.jsonl as it grows, and writes each asset's running total to totals.jsonl.
flows:
  energy:
    from:
      - file: {path: readings.jsonl, follow: true}
    steps:
      - runningTotal: {readings: factory/total-readings}
    to:
      - file: {path: totals.jsonl, topic: factory/totals}
