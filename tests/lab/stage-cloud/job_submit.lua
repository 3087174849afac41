function slurm_job_submit(job)
  if job.comment == "short" then job.partition = "main" end
  -- The test holds a real submission here, as a busy controller would. --test-only has no name.
  if job.comment == "slow" and job.name ~= "wrap" then
    os.execute("touch /lab/waiting; until [ -e /lab/go-on ]; do sleep 0.1; done")
  end
  return slurm.SUCCESS
end

function slurm_job_modify()
  slurm.log_user("jobs may not be changed here")
  return slurm.ERROR
end
