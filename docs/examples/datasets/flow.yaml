flows:
  energy:
    from:
      - mqtt: {url: "mqtt://localhost:1883", topics: [meters/pulses]}
    steps:
      - map:
          datasets:
            - {key: meters, inputs: [$source.meter, $context.id], expression: $1 == $2}
          rules:
            - {inputs: [meter], output: meter}
            - {inputs: [pulses, $context(meters).kwhPerPulse], expression: $1 * $2, output: kwh}
    to:
      - mqtt: {url: "mqtt://localhost:1883", topic: meters/kwh}
