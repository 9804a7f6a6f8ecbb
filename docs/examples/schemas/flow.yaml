flows:
  kilns:
    from:
      - mqtt: {url: "mqtt://localhost:1883", topics: [plant/kilns]}
    steps:
      - defaults: {schema: "aio-sr://plant/reading:1"}
      - validate: {schema: "aio-sr://plant/reading:1"}
      - fit: {schema: schemas/row.json}
    to:
      - file: {path: rows.jsonl}
