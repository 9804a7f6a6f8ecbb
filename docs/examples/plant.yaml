storage: {maxBytes: 2GiB, keep: 90d}
flows:
  energy:
    from:
      - mqtt:
          url: mqtts://broker.plant.example
          topics: [factory/total-readings, factory/total-resets]
          username: weir
          password: ${env:MQTT_PASSWORD}
    steps:
      - runningTotal: {readings: factory/total-readings, resets: factory/total-resets}
    to:
      - mqtt: {url: "mqtt://localhost:1883", topic: "totals/${payload.assetId}"}
        name: panel
      - file: {path: totals.jsonl}
