# flow.yaml, if the press had been known to stand at 100 kWh.
flows:
  energy:
    from:
      - mqtt: {url: "mqtt://localhost:1883", topics: [factory/total-readings]}
    steps:
      - runningTotal:
          readings: factory/total-readings
          newAssets: start
          initialStates:
            - {assetId: press, total: 100, stateVersion: 0, epoch: 0, lastSequence: 0}
    to:
      - mqtt: {url: "mqtt://localhost:1883", topic: factory/totals}
