function slurm_cli_setup_defaults(options, early)
  options["comment"] = "site-default"
  return slurm.SUCCESS
end

function slurm_cli_pre_submit(options, offset)
  if options["comment"] == "forbidden" then
    slurm.log_error("that comment is not allowed here")
    return slurm.ERROR
  end
  return slurm.SUCCESS
end

function slurm_cli_post_submit(offset, job_id, step_id)
  return slurm.SUCCESS
end
