-- Clients choose their own options, so a situation is made here, by orders kept for each user.

local function order(uid, name)
  local file = io.open(string.format("/lab/client/%d/orders/%s", uid, name))
  if not file then return nil end
  local text = file:read("*a")
  file:close()
  return text
end

function slurm_job_submit(job, partitions, uid)
  local node = order(uid, "node")
  if not node then return slurm.SUCCESS end
  -- Not by --nodelist: its pending reasons are rare in real life, and some clients give up on them.
  job.partition = (order(uid, "partition") or "main") .. "-" .. node
  if order(uid, "licenses") then job.licenses = order(uid, "licenses") end
  if order(uid, "begin") then job.begin_time = os.time() + 86400 end
  if order(uid, "message") then slurm.log_user("%s", order(uid, "message")) end
  while order(uid, "stall") do os.execute("/bin/sleep 0.1") end
  return slurm.SUCCESS
end

function slurm_job_modify() return slurm.SUCCESS end
