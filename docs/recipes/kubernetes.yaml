# Eight shards as an indexed job. The image holds yang, GnuCOBOL and the spec at /spec.
# When the job is complete: yang merge /runs/shard-* --out /runs/whole --spec /spec
apiVersion: batch/v1
kind: Job
metadata:
  name: yang
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  template:
    spec:
      restartPolicy: OnFailure
      containers:
        - name: yang
          image: migration:latest
          command: [sh, -c]
          # Kubernetes counts from 0, and yang from 1. Exit 1 only says that a shard has findings, or no cases.
          args:
            - |
              shard=`expr "$JOB_COMPLETION_INDEX" + 1`
              yang run /spec --shard "$shard/8" --out "/runs/shard-$shard" --resume || [ $? = 1 ]
          volumeMounts:
            - { name: runs, mountPath: /runs }
      volumes:
        - name: runs
          persistentVolumeClaim: { claimName: yang-runs }
