function slurm_jobcomp_log_record(job)
  -- exit_code is a wait status, with the script's own code in its second byte.
  slurm.log_info("ended: job %d, %s, exit %d", job.job_id, job.name, job.exit_code / 256)
  return slurm.SUCCESS
end
