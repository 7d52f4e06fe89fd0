#!/bin/bash
# Runs a command as the tasks of a job, with one collector on the job's first node:
#
#   sbatch job.sbatch job.toml example-engine serve
#
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --time=10
# At the time limit Slurm stops the collector along with the tasks. This ends the tasks earlier.
#SBATCH --signal=TERM@120
set -euo pipefail
config=$1
shift

exec telemetry run --config "$config" --job-dir "jobs/$SLURM_JOB_ID" -- srun "$@"
