-- Argo CD's health check for poolkeeper.io/RolloutPolicy. It needs none of Lua's optional libraries.
local status = obj.status or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type] = condition
end

local function verdict(health, condition)
  return { status = health, message = condition.reason .. ": " .. (condition.message or "") }
end

local valid, progressing, halted = conditions.Valid, conditions.Progressing, conditions.Halted
if status.observedGeneration ~= obj.metadata.generation or not (valid and progressing and halted) then
  return { status = "Progressing", message = "Waiting for poolkeeper to see the latest edit" }
end

if valid.status ~= "True" then
  return verdict("Degraded", valid)
end
if halted.status == "True" then
  return verdict("Degraded", halted)
end
if progressing.status == "True" or progressing.reason == "AwaitingTurn" then
  return verdict("Progressing", progressing)
end
if progressing.reason == "Steady" then
  return verdict("Healthy", progressing)
end
-- What is left waits for a person or a window.
return verdict("Suspended", progressing)
