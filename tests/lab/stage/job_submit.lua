function slurm_job_submit(job)
  if job.comment == "mining" then
    slurm.log_user("no mining here")
    return slurm.ERROR
  end
  if job.comment == "quick" then job.time_limit = 3 end
  if job.comment == "vip" and job.min_nodes == 2 then job.partition = "high" end
  return slurm.SUCCESS
end

function slurm_job_modify() return slurm.SUCCESS end
