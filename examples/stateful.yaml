# A job that keeps its state through upgrades and JobManager failures.
# It needs a ReadWriteMany claim named flink-state. An object store (s3://, gs://) serves as well as the volume.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: stateful
spec:
  image: flink:2.3
  flinkVersion: v2_3
  serviceAccount: flink
  flinkConfiguration:
    taskmanager.numberOfTaskSlots: "2"
    execution.checkpointing.interval: 30s
    execution.checkpointing.dir: file:///state/checkpoints
    execution.checkpointing.savepoint-dir: file:///state/savepoints
    high-availability.type: kubernetes
    high-availability.storageDir: file:///state/ha
  jobManager:
    resources: { requests: { cpu: 1, memory: 1024Mi } }
  taskManager:
    resources: { requests: { cpu: 1, memory: 2048Mi } }
  podTemplate:
    spec:
      securityContext:
        fsGroup: 9999
      containers:
        - name: flink-main-container
          volumeMounts:
            - { name: state, mountPath: /state }
      volumes:
        - name: state
          persistentVolumeClaim: { claimName: flink-state }
  job:
    jarURI: local:///opt/flink/examples/streaming/StateMachineExample.jar
    parallelism: 2
    upgradeMode: savepoint
