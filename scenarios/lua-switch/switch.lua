-- A job's --network chooses what the hooks do. Each call is noted as "JOB DETAIL" in
-- /lab/switch-HOST-HOOK: a file each, since the hooks run as different users.
local FOLDER = os.getenv("SWITCH_JOURNAL") or "/lab"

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

-- The hooks on a node get nil where the plugin could not pass the jobinfo on.
local function field(stepinfo, name)
  return stepinfo and stepinfo[name] or "none"
end

function slurm_switch_job_start(job)
  note("job_start", job.job_id, job.network)
  local jobinfo = {mode = job.network, token = string.format("%d", job.job_id)}
  if job.network == "decline" then
    return slurm.SUCCESS, nil
  elseif job.network == "empty" then
    return slurm.SUCCESS, {}
  elseif job.network == "values" then
    -- A table has either names or a sequence. Among names, Slurm turns a number's key into text.
    jobinfo.count, jobinfo.on = 42, true
    jobinfo.inner, jobinfo.list = {off = false}, {1.5, "two"}
  elseif job.network == "output" then
    -- The plugin replaces print, which then writes to the log.
    print("printed for job " .. jobinfo.token)
    io.write("by io.write\n")
    io.stdout:flush()
    io.stderr:write("by io.stderr\n")
    os.execute("echo by a child; echo by a child >&2")
  elseif job.network == "child" then
    -- It would run for longer than switch_timeout.
    os.execute("sleep 30 &")
  end
  return slurm.SUCCESS, jobinfo
end

function slurm_switch_job_complete(job, jobinfo)
  note("job_complete", job.job_id, spell(jobinfo))
  return slurm.SUCCESS
end

function slurm_switch_step_preinit(step, stepinfo)
  note("step_preinit", step.job_id)
  if field(stepinfo, "mode") == "preinit-error" then
    error("a mistake in the site's script")
  end
  return field(stepinfo, "mode") == "preinit-fails" and slurm.ERROR or slurm.SUCCESS
end

function slurm_switch_step_init(step, stepinfo)
  note("step_init", step.job_id)
  return slurm.SUCCESS, {
    SWITCH_JOB = string.format("%d", step.job_id),
    SWITCH_TOKEN = field(stepinfo, "token"),
  }
end

function slurm_switch_step_postfini(step, stepinfo)
  note("step_postfini", step.job_id)
  return field(stepinfo, "mode") == "postfini-fails" and slurm.ERROR or slurm.SUCCESS
end

function slurm_switch_setup_special_steps()
  note("setup_special_steps", 0)
  return false
end

return slurm.SUCCESS
