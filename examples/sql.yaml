# A SQL job on the official Flink image, with no jar. It counts made-up clicks and prints the totals.
# An upgrade starts it afresh; to keep the counts, add the directories, the volume and the upgradeMode of stateful.yaml.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: clicks
spec:
  image: flink:1.20
  flinkVersion: v1_20
  serviceAccount: flink
  jobManager:
    resources: { requests: { cpu: 100m, memory: 1024Mi }, limits: { cpu: 2 } }
  taskManager:
    resources: { requests: { cpu: 100m, memory: 1024Mi }, limits: { cpu: 2 } }
  job:
    parallelism: 1
    entryClass: weir.Sql
    args:
      - |
        CREATE TABLE clicks (page INT) WITH (
          'connector' = 'datagen', 'rows-per-second' = '5', 'fields.page.min' = '1', 'fields.page.max' = '3'
        );
        CREATE TABLE totals (page INT, clicks BIGINT) WITH ('connector' = 'print', 'print-identifier' = 'totals');
      - |
        INSERT INTO totals SELECT page, COUNT(*) FROM clicks GROUP BY page;
