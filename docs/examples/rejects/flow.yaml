flows:
  energy:
    from:
      - mqtt: {url: "mqtt://localhost:1883", topics: [factory/total-readings]}
    steps:
      - runningTotal: {readings: factory/total-readings, newAssets: reject}
    to:
      - file: {path: totals.jsonl}
