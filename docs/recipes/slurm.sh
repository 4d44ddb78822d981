#!/bin/sh
# slurm.sh SPEC SHARDS OUT: runs a spec as a Slurm array and merges it. OUT is on a shared file system.
set -eu
export SPEC="$1" SHARDS="$2" OUT="$3"
mkdir -p "$OUT"

# Exit 1 only says that a shard has findings, or no cases. The merge is the gate.
sbatch --quiet --wait --requeue --array "1-$SHARDS" --output "$OUT/%a.log" <<'END'
#!/bin/sh
yang run "$SPEC" --shard "$SLURM_ARRAY_TASK_ID/$SHARDS" --out "$OUT/shard-$SLURM_ARRAY_TASK_ID" \
    --jobs "$SLURM_CPUS_ON_NODE" --resume || [ $? = 1 ]
END

yang merge "$OUT"/shard-* --out "$OUT/whole"
