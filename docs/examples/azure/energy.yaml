apiVersion: connectivity.iotoperations.azure.com/v1
kind: DataflowGraph
metadata: {name: energy, namespace: azure-iot-operations}
spec:
  profileRef: default
  nodes:
    - name: meters
      nodeType: Source
      sourceSettings:
        endpointRef: factory-mqtt
        dataSources: [factory/total-readings, factory/total-resets]
    - name: total
      nodeType: Graph
      graphSettings:
        registryEndpointRef: factory-artifacts
        artifact: azure-samples/explore-iot-operations/dataflow-patterns/graph-running-total:1.0.0-rc.4
        configuration:
          - key: settings
            value: |
              {"role": "running-total",
               "inputTopics": {"reading": "factory/total-readings", "reset": "factory/total-resets"},
               "initialStates": [
                 {"assetId": "kiln", "total": 120.25, "stateVersion": 40, "epoch": 0, "lastSequence": 40}]}
    - name: totals
      nodeType: Destination
      destinationSettings: {endpointRef: factory-mqtt, dataDestination: factory/totals}
  nodeConnections:
    - {from: {name: meters}, to: {name: total}}
    - {from: {name: total}, to: {name: totals}}
