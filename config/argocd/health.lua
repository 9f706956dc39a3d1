-- Argo CD's health check for hive.openshift.io/MachinePool. It needs none of Lua's optional libraries.
local conditions = {}
for _, condition in ipairs((obj.status or {}).conditions or {}) do
  conditions[condition.type] = condition
end

local function verdict(status, condition)
  return { status = status, message = (condition.reason or condition.type) .. ": " .. (condition.message or "") }
end

local observed = conditions.ObservedGeneration
if observed == nil and conditions.ClusterReachable == nil and next(conditions) ~= nil then
  -- Before the handover, this check must not hold up a sync.
  return { status = "Healthy", message = "Hive manages this pool, and does not report its health" }
end
if observed == nil or tonumber(observed.message or "") ~= obj.metadata.generation then
  return { status = "Progressing", message = "Waiting for poolkeeper to see the latest edit" }
end

local function get(name)
  return conditions[name] or { type = name, status = "Unknown", reason = "Initialized" }
end
local reachable, synced, ready = get("ClusterReachable"), get("Synced"), get("Ready")
local progressing, upToDate = get("Progressing"), get("UpToDate")

local inactive = {
  ClusterPaused = "Suspended",
  ClusterHibernating = "Suspended",
  ClusterNotInstalled = "Progressing",
  ClusterNotFound = "Progressing",
}
if inactive[reachable.reason] then
  return verdict(inactive[reachable.reason], reachable)
end

if reachable.status == "False" then
  return verdict("Degraded", reachable)
end
if synced.status ~= "True" and synced.reason ~= "Initialized" then
  return verdict("Degraded", synced)
end
-- A new pool has no ready Node yet. If none comes, the reason changes.
if ready.status == "False" and ready.reason ~= "NoReadyNodes" then
  return verdict("Degraded", ready)
end
if progressing.reason == "RolloutHalted" or progressing.reason == "DrainBlocked" then
  return verdict("Degraded", progressing)
end

if progressing.status == "True" or progressing.reason == "AwaitingTurn" then
  return verdict("Progressing", progressing)
end
if synced.status ~= "True" then
  return verdict("Progressing", synced)
end
if ready.status ~= "True" or ready.reason == "NodesJoining" then
  return verdict("Progressing", ready)
end

local suspended = { RolloutPaused = true, OutsideWindow = true, AwaitingApproval = true, RolloutAbandoned = true }
if suspended[progressing.reason] then
  return verdict("Suspended", progressing)
end
if upToDate.reason == "ChangePending" then
  return verdict("Progressing", upToDate)
end
-- A change is not done until it has soaked.
if get("RolloutTurn").status == "True" then
  return verdict("Progressing", get("RolloutTurn"))
end
-- Without a rollout, outdated Machines stay by design.
if upToDate.status == "False" then
  return verdict("Healthy", upToDate)
end
return verdict("Healthy", ready)
