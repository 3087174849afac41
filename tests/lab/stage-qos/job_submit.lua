function slurm_job_submit(job)
  if job.partition == "gpu" and not (job.tres_per_node or job.tres_per_job or job.gres) then
    slurm.log_user("the gpu partition needs --gres")
    return slurm.ERROR
  end
  if job.partition == "gpu" and not job.account then
    slurm.log_user("the gpu partition needs --account")
    return slurm.ERROR
  end
  if job.comment == "demote" then job.qos = "scavenger" end
  return slurm.SUCCESS
end

function slurm_job_modify() return slurm.SUCCESS end
