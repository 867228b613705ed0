# A FlinkDeployment whose `main` threw, recorded on Flink 1.20.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"flink.apache.org/v1beta1","kind":"FlinkDeployment","metadata":{"annotations":{},"name":"failed","namespace":"by-hand"},"spec":{"flinkConfiguration":{"env.java.opts.all":"-XX:TieredStopAtLevel=1 -XX:+UseSerialGC","execution.checkpointing.dir":"file:///state/counter/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"file:///state/counter/savepoints","taskmanager.numberOfTaskSlots":"2"},"flinkVersion":"v1_20","image":"flink:1.20","job":{"args":["--throw-in-main"],"jarURI":"local:///opt/flink/examples/counter.jar","parallelism":1,"upgradeMode":"savepoint"},"jobManager":{"resources":{"limits":{"cpu":2},"requests":{"cpu":"100m","memory":"1024Mi"}}},"podTemplate":{"spec":{"containers":[{"name":"flink-main-container","volumeMounts":[{"mountPath":"/state","name":"state"}]}],"volumes":[{"hostPath":{"path":"/run/flink-state","type":"Directory"},"name":"state"}]}},"serviceAccount":"flink","taskManager":{"resources":{"limits":{"cpu":2},"requests":{"cpu":"100m","memory":"1024Mi"}}}}}
  creationTimestamp: "2026-12-29T23:09:05Z"
  finalizers:
  - flinkdeployments.flink.apache.org/finalizer
  generation: 1
  name: failed
  namespace: by-hand
  resourceVersion: "33713"
  uid: 6aadfc6b-ec0a-479e-8f2b-7b27dfe24e34
spec:
  flinkConfiguration:
    env.java.opts.all: -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
    execution.checkpointing.dir: file:///state/counter/checkpoints
    execution.checkpointing.interval: 2s
    execution.checkpointing.savepoint-dir: file:///state/counter/savepoints
    taskmanager.numberOfTaskSlots: "2"
  flinkVersion: v1_20
  image: flink:1.20
  job:
    args:
    - --throw-in-main
    jarURI: local:///opt/flink/examples/counter.jar
    parallelism: 1
    upgradeMode: savepoint
  jobManager:
    resources:
      limits:
        cpu: 2
      requests:
        cpu: 100m
        memory: 1024Mi
  podTemplate:
    spec:
      containers:
      - name: flink-main-container
        volumeMounts:
        - mountPath: /state
          name: state
      volumes:
      - hostPath:
          path: /run/flink-state
          type: Directory
        name: state
  serviceAccount: flink
  taskManager:
    resources:
      limits:
        cpu: 2
      requests:
        cpu: 100m
        memory: 1024Mi
status:
  clusterInfo:
    flink-revision: 0980485 @ 2026-06-08T09:21:06+02:00
    flink-version: 1.20.5
    total-cpu: "2.0"
    total-memory: "1073741824"
    weir-restore-point: '{"run":"cdffe7b6-4ec7-4717-a867-18814d6b3d6f"}'
  conditions:
  - lastTransitionTime: "2026-12-29T23:09:05Z"
    message: The job is FAILED
    observedGeneration: 1
    reason: Failed
    status: "False"
    type: Running
  - lastTransitionTime: "2026-12-29T23:09:05Z"
    message: 'The job failed with java.lang.IllegalStateException: main was asked
      to throw. Correct the spec, or change spec.restartNonce to start it again.'
    observedGeneration: 1
    reason: JobFailed
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-29T23:09:12Z"
    observedGeneration: 1
    reason: JobFailed
    status: "False"
    type: Reconciling
  - lastTransitionTime: "2026-12-29T23:09:12Z"
    message: 'The job failed with java.lang.IllegalStateException: main was asked
      to throw. Correct the spec, or change spec.restartNonce to start it again.'
    observedGeneration: 1
    reason: JobFailed
    status: "True"
    type: Stalled
  error: '{"type":"org.apache.flink.client.program.ProgramInvocationException","message":"The
    main method caused an error: main was asked to throw","additionalMetadata":{},"throwableList":[{"type":"java.lang.IllegalStateException","message":"main
    was asked to throw","additionalMetadata":{}}]}'
  jobManagerDeploymentStatus: READY
  jobStatus:
    jobId: 4fa5be79608850d5a238f9e688de614a
    jobName: (application driver)
    startTime: "1798585752014"
    state: FAILED
    updateTime: "1798585752734"
  lifecycleState: FAILED
  observedGeneration: 1
  reconciliationStatus:
    lastReconciledSpec: '{"spec":{"job":{"jarURI":"local:///opt/flink/examples/counter.jar","parallelism":1,"entryClass":null,"args":["--throw-in-main"],"state":"running","savepointTriggerNonce":null,"initialSavepointPath":null,"checkpointTriggerNonce":null,"upgradeMode":"stateless","allowNonRestoredState":null,"savepointRedeployNonce":null,"autoscalerResetNonce":null},"restartNonce":null,"flinkConfiguration":{"env.java.opts.all":"-XX:TieredStopAtLevel=1
      -XX:+UseSerialGC","execution.checkpointing.dir":"file:///state/counter/checkpoints","execution.checkpointing.interval":"2s","execution.checkpointing.savepoint-dir":"file:///state/counter/savepoints","taskmanager.numberOfTaskSlots":"2"},"image":"flink:1.20","imagePullPolicy":null,"serviceAccount":"flink","flinkVersion":"v1_20","ingress":null,"podTemplate":{"spec":{"containers":[{"name":"flink-main-container","volumeMounts":[{"mountPath":"/state","name":"state"}]}],"volumes":[{"hostPath":{"path":"/run/flink-state","type":"Directory"},"name":"state"}]}},"jobManager":{"resource":null,"resources":{"limits":{"cpu":"2"},"requests":{"cpu":"100m","memory":"1024Mi"}},"replicas":1,"podTemplate":null},"taskManager":{"resource":null,"resources":{"limits":{"cpu":"2"},"requests":{"cpu":"100m","memory":"1024Mi"}},"replicas":null,"podTemplate":null},"logConfiguration":null,"mode":null},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}'
    reconciliationTimestamp: 1798585745812
    state: DEPLOYED
  taskManager:
    labelSelector: component=taskmanager,app=failed
    replicas: 0
