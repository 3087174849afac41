-- The count starts over whenever Slurm loads this file.
local count = 0

function slurm_job_submit(job)
  count = count + 1
  job.comment = tostring(count)
  return slurm.SUCCESS
end

function slurm_job_modify() return slurm.SUCCESS end
