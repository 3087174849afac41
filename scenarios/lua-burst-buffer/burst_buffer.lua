-- Each stage appends its name to a journal of the job.
local function stage(name)
  return function(job_id)
    local path = "/lab/buffer-" .. job_id
    local journal = assert(io.open(path, "a"))
    journal:write(name, "\n")
    journal:close()
    return slurm.SUCCESS, ""
  end
end

local function nothing()
  return slurm.SUCCESS
end

slurm_bb_setup = stage("setup")
slurm_bb_data_in = stage("data_in")
slurm_bb_pre_run = stage("pre_run")
slurm_bb_post_run = stage("post_run")
slurm_bb_data_out = stage("data_out")
slurm_bb_job_teardown = stage("teardown")

slurm_bb_get_status = nothing
slurm_bb_job_process = nothing
slurm_bb_paths = nothing
slurm_bb_pools = nothing
slurm_bb_real_size = nothing
slurm_bb_test_data_in = nothing
slurm_bb_test_data_out = nothing
