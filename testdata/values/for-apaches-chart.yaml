# Sets every value that Apache's chart has in 1.15 and 1.16, with Weir's image in place of Apache's.
watchNamespaces: [orders]
image:
  repository: registry.example.com/weir-operator
  tag: main
  digest: sha256:1111111111111111111111111111111111111111111111111111111111111111
  pullPolicy: Always
imagePullSecrets: [{ name: registry }]
replicas: 2
strategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 1 } }
nameOverride: flink-kubernetes-operator
fullnameOverride: streams
rbac:
  create: true
  nodesRule: { create: true }
  operatorRole: { create: true, name: operator }
  operatorRoleBinding: { create: true, name: operator }
  jobRole: { create: true, name: jobs }
  jobRoleBinding: { create: true, name: jobs }
operatorServiceAccount: { create: true, name: operator, annotations: { example.com/role: operator } }
jobServiceAccount: { create: true, name: jobs, annotations: { example.com/role: jobs } }
operatorPod:
  priorityClassName: system-cluster-critical
  labels: { team: streams }
  annotations: { example.com/scrape: "true" }
  env: [{ name: NODE, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }]
  envFrom: [{ secretRef: { name: storage } }]
  dnsPolicy: ClusterFirst
  dnsConfig: { options: [{ name: ndots, value: "2" }] }
  nodeSelector: { kubernetes.io/os: linux }
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: kubernetes.io/hostname }]
  tolerations: [{ operator: Exists }]
  topologySpreadConstraints: [{ maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway }]
  resources: { requests: { cpu: 1 }, limits: { memory: 2Gi } }
  webhook:
    resources: { limits: { memory: 1Gi } }
    container: { env: [{ name: TZ, value: UTC }] }
  initContainers:
    - { name: fetch, image: busybox, volumeMounts: [{ name: flink-artifacts-volume, mountPath: /to }] }
  sidecarContainers: [{ name: logs, image: busybox }]
operatorVolumes: { create: true, data: [{ name: flink-artifacts-volume, emptyDir: { sizeLimit: 1Gi } }] }
operatorVolumeMounts: { create: true, data: [{ name: flink-artifacts-volume, mountPath: /opt/flink/artifacts }] }
podSecurityContext: { runAsUser: 9999, runAsGroup: 9999, fsGroup: 9999 }
operatorSecurityContext: { readOnlyRootFilesystem: false }
webhookSecurityContext: { readOnlyRootFilesystem: false }
postStart: { exec: { command: [sh, -c, "true"] } }
webhook:
  create: true
  validator: { create: true }
  mutator: { create: true }
  keystore: { useDefaultPassword: false, passwordSecretRef: { name: keystore, key: password }, pkcs12Profile: Modern2023 }
  serviceLabels: { team: streams }
defaultConfiguration:
  create: true
  append: true
  flink-conf.yaml:
  config.yaml: |
    kubernetes.operator:
      leader-election: { enabled: true, lease-name: flink }
  log4j-operator.properties: rootLogger.level = WARN
  log4j-console.properties: rootLogger.level = WARN
  logback-operator.xml: <configuration/>
  logback-console.xml: <configuration/>
logging: { framework: log4j2 }
jvmArgs: { operator: -Xmx1g, webhook: -Xmx256m }
metrics: { port: 9999 }
operatorHealth:
  port: 8085
  livenessProbe: { initialDelaySeconds: 30 }
  startupProbe: { failureThreshold: 30 }
tls: { create: true, secretName: stores, secretKeyRef: { name: stores, key: password } }
