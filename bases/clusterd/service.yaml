# The name and port are compiled into NodeD and the Ascend operator.
apiVersion: v1
kind: Service
metadata:
  name: clusterd-grpc-svc
  namespace: mindx-dl
spec:
  selector:
    app: clusterd
  ports:
  - {name: grpc, port: 8899, targetPort: 8899, protocol: TCP}
