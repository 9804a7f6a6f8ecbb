apiVersion: connectivity.iotoperations.azure.com/v1
kind: DataflowEndpoint
metadata: {name: factory-mqtt, namespace: azure-iot-operations}
spec:
  endpointType: Mqtt
  mqttSettings:
    host: localhost:1883
    tls: {mode: Disabled}
    authentication: {method: Anonymous}
