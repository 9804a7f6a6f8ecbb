flows:
  energy:
    from:
      - mqtt:
          url: mqtt://localhost:1883
          username: weir
          password: ${env:MQTT_PASSWORD}
          topics: [factory/total-readings, factory/total-resets]
    steps:
      - runningTotal: {readings: factory/total-readings, resets: factory/total-resets}
    to:
      - mqtt:
          url: mqtt://localhost:1883
          username: weir
          password: ${env:MQTT_PASSWORD}
          topic: factory/totals
