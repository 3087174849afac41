local LONGEST_MINUTES = 60
local DEFAULT_MINUTES = 10

function slurm_job_submit(job, partitions, uid)
  if job.comment == "crash" then
    error("a mistake in the site's script")
  end
  if job.time_limit == slurm.NO_VAL then
    job.time_limit = DEFAULT_MINUTES
  elseif job.time_limit > LONGEST_MINUTES then
    slurm.log_user("jobs may run for at most %d minutes", LONGEST_MINUTES)
    return slurm.ERROR
  end
  return slurm.SUCCESS
end

function slurm_job_modify(change, job, partitions, uid)
  if change.comment ~= nil and uid ~= 0 then
    slurm.log_user("only an admin may change a comment")
    return slurm.ERROR
  end
  return slurm.SUCCESS
end
