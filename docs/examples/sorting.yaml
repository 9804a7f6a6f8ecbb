flows:
  kilns:
    from:
      - file: {path: readings.jsonl}
    steps:
      - drop: {inputs: [heat], expression: $1 < 0}
      - branch: {inputs: [heat], expression: $1 > 900}
        otherwise: normal
      - map: {inputs: [heat], output: fahrenheit, expression: cToF($1)}
        to: alarms
    to:
      - file: {path: alarms.jsonl, headers: {site: north}}
        name: alarms
      - file: {path: normal.jsonl}
        name: normal
    rejects:
      - file: {path: rejects.jsonl}
