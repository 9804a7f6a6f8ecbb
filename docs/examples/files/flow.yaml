flows:
  energy:
    from:
      - file: {path: readings.jsonl, topic: factory/total-readings}
    steps:
      - runningTotal: {readings: factory/total-readings}
    to:
      - file: {path: totals.jsonl, topic: factory/totals}
