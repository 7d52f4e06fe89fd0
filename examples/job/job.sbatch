#!/bin/bash
# Runs a command as the tasks of a job, with one collector on the job's first node:
#
#   sbatch job.sbatch job.toml example-engine serve
#
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --time=10
set -euo pipefail
config=$1
shift

# With `exec`, Slurm's SIGTERM does not end this script while the tasks still save their work.
exec telemetry run --config "$config" --job-dir "jobs/$SLURM_JOB_ID" -- srun "$@"
