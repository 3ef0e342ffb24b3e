apiVersion: v1
kind: Service
metadata:
  name: livegate
spec:
  selector: {app.kubernetes.io/name: livegate}
  ports:
    - {name: http, port: 8000, targetPort: http, appProtocol: kubernetes.io/ws}
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: kubernetes.io/h2c}
---
# A cluster IP balances connections, and gRPC keeps one. This name gives every pod's address, and
# livegate.Client spreads its calls over them.
apiVersion: v1
kind: Service
metadata:
  name: livegate-grpc
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: livegate}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
