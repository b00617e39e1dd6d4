-- Argo CD calls a DaemonSet healthy when it matches no node, and an OnDelete one
-- whatever its pods do. This rule does neither for the DaemonSets of npu-render.
-- It replaces the built-in rule, so it judges all others as that rule does.
local os = require("os")
local status = obj.status or {}
local annotations = obj.metadata.annotations or {}
local ours = annotations["npu.openfuyao.com/generated"] == "true"
local onDelete = (obj.spec.updateStrategy or {}).type == "OnDelete"
local desired = status.desiredNumberScheduled or 0
local updated = status.updatedNumberScheduled or 0
local available = status.numberAvailable or 0

if (status.observedGeneration or 0) < (obj.metadata.generation or 0) then
  return {status = "Progressing", message = "Waiting for the DaemonSet controller"}
end
if ours and desired == 0 and annotations["npu.openfuyao.com/allow-empty"] ~= "true" then
  -- On a first sync the agent needs a while to start and label the nodes.
  -- os.date formats a given time in the local zone, so it is given UTC as a local time.
  local new = (obj.metadata.creationTimestamp or "") > os.date("%Y-%m-%dT%H:%M:%SZ", os.time(os.date("!*t")) - 600)
  return {
    status = new and "Progressing" or "Degraded",
    message = "No node matches. If the pool may be empty, give it allowEmpty: true in the policy",
  }
end
local message = updated .. " of " .. desired .. " pods are updated, and " .. available .. " available"
if (updated < desired and not onDelete) or (available < desired and (ours or not onDelete)) then
  return {status = "Progressing", message = message}
end
return {status = "Healthy", message = message}
