apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hive-machinepool
  namespace: hive
spec:
  replicas: 1
  selector:
    matchLabels: {control-plane: machinepool}
  template:
    metadata:
      labels: {control-plane: machinepool}
    spec:
      containers:
        - name: machinepool
          image: hive
