flows:
  f:
    from:
      - mqtt: {topics: in}
    steps:
      - window:
          name: short
          every: 10s
          key: at.id
          triggers: [{inputs: v, trigger: $1 < prev($1), boundaryMessage: messageInNext}]
          accumulate: [{inputs: v, output: rise, expression: last($1) - first($1)}]
      - window:
          name: long
          every: 20s
          key: at.id
          accumulate: [{inputs: rise, output: rise, expression: sum($1)}]
    to:
      - mqtt: {topic: out}
