---
name: Snakemake
pip: [snakemake==9.27.2, snakemake-executor-plugin-slurm==2.8.0]
run: bash adapter.sh
copies: true
# It waits 40 seconds before its first look, and 10 longer after each that brings no news.
poll_seconds: 90
