flows:
  energy:
    from:
      - mqtt: {url: "mqtt://localhost:1883", topics: [factory/total-readings, factory/total-resets]}
    steps:
      - runningTotal:
          readings: factory/total-readings
          resets: factory/total-resets
          initialStates:
            - {assetId: kiln, total: 120.25, stateVersion: 40, epoch: 3, lastSequence: 90}
    to:
      - mqtt: {url: "mqtt://localhost:1883", topic: factory/totals}
