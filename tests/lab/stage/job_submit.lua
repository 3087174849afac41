function slurm_job_submit(job)
  if job.comment == "mining" then
    slurm.log_user("no mining here")
    return slurm.ERROR
  end
  if job.comment == "quick" then job.time_limit = 3 end
  if job.comment == "vip" and job.min_nodes == 2 then job.partition = "high" end
  -- A priority undoes a hold.
  if job.comment == "boost" or job.comment == "at-once" then job.priority = 1000 end
  if job.comment == "boost" and job.min_nodes == 2 then job.partition = "high" end
  if job.comment == "at-once" then job.begin_time = 0 end
  return slurm.SUCCESS
end

function slurm_job_modify(change, job)
  if job.comment == "frozen" then return slurm.ERROR end
  if job.comment == "late-vip" then change.partition = "high" end
  return slurm.SUCCESS
end
