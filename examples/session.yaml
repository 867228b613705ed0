# A session cluster: it has no job of its own, and starts TaskManagers as jobs are submitted to it.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: session
spec:
  image: flink:2.3
  flinkVersion: v2_3
  serviceAccount: flink
  flinkConfiguration:
    taskmanager.numberOfTaskSlots: "4"
  jobManager:
    resources: { requests: { cpu: 1, memory: 1024Mi } }
  taskManager:
    resources: { requests: { cpu: 1, memory: 2048Mi } }
