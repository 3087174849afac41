-- A job's --network chooses what the hooks do. Each call is noted as "JOB DETAIL" in
-- /lab/switch-HOST-HOOK: a file each, since the hooks run as different users.
local FOLDER = os.getenv("SWITCH_JOURNAL") or "/lab"
local FAILURE = -1

local function host_name()
  local file = assert(io.open("/proc/sys/kernel/hostname"))
  local name = file:read("*l")
  file:close()
  return name
end

local function note(hook, job_id, detail)
  local file = assert(io.open(FOLDER .. "/switch-" .. host_name() .. "-" .. hook, "a"))
  file:write(string.format("%d %s\n", job_id, detail or "-"))
  file:close()
end

-- Types stay apart, so that a number which came back as a string shows.
local function spell(value)
  if type(value) == "string" then
    return "'" .. value .. "'"
  elseif type(value) == "number" then
    return string.format("%g", value)
  elseif type(value) ~= "table" then
    return tostring(value)
  end
  local fields = {}
  for key, item in pairs(value) do
    fields[#fields + 1] = spell(key) .. "=" .. spell(item)
  end
  table.sort(fields)
  return "{" .. table.concat(fields, ",") .. "}"
end

function slurm_switch_job_start(job)
  note("job_start", job.job_id, job.network)
  if job.network == "decline" then
    return slurm.SUCCESS, nil
  elseif job.network == "empty" then
    return slurm.SUCCESS, {}
  elseif job.network == "values" then
    return slurm.SUCCESS, {mode = "values", count = 42, on = true, inner = {off = false, 1.5}}
  elseif job.network == "print" then
    print("noise on standard output")
    io.stdout:flush()
  elseif job.network == "child" then
    -- It keeps the hook's output open for longer than switch_timeout.
    os.execute("sleep 20 &")
  end
  return slurm.SUCCESS, {mode = job.network}
end

function slurm_switch_job_complete(job, jobinfo)
  note("job_complete", job.job_id, spell(jobinfo))
  return slurm.SUCCESS
end

function slurm_switch_step_preinit(step, stepinfo)
  note("step_preinit", step.job_id)
  if stepinfo.mode == "preinit-error" then
    error("a mistake in the site's script")
  end
  return stepinfo.mode == "preinit-fails" and FAILURE or slurm.SUCCESS
end

function slurm_switch_step_init(step, stepinfo)
  note("step_init", step.job_id)
  return slurm.SUCCESS, {
    SWITCH_JOB = string.format("%d", step.job_id),
    SWITCH_MODE = stepinfo.mode or "none",
  }
end

function slurm_switch_step_postfini(step, stepinfo)
  note("step_postfini", step.job_id)
  return stepinfo.mode == "postfini-fails" and FAILURE or slurm.SUCCESS
end

function slurm_switch_setup_special_steps()
  note("setup_special_steps", 0)
  return false
end

return slurm.SUCCESS
