# Argo CD's health checks for the Flink resources, as values for its own chart, argo/argo-cd.
# argocd-cm.yaml has the same as a patch.
configs:
  cm:
    resource.customizations.health.flink.apache.org_FlinkDeployment: &check |
      local metadata, status = obj.metadata or {}, obj.status or {}
      for _, condition in ipairs(status.conditions or {}) do
        if condition.status == "True" and condition.observedGeneration == metadata.generation then
          local message = condition.reason or condition.type
          if condition.message then
            message = message .. ": " .. condition.message
          end
          if condition.type == "Ready" then
            return { status = "Healthy", message = message }
          elseif condition.type == "Stalled" then
            return { status = "Degraded", message = message }
          elseif condition.type == "Reconciling" then
            return { status = "Progressing", message = message }
          end
        end
      end
      -- A canary never gets a status.
      local canBeCanary = obj.kind == "FlinkDeployment" or obj.kind == "FlinkSessionJob"
      local label = (metadata.labels or {})["flink.apache.org/canary"]
      if canBeCanary and next(status) == nil and (label == "true" or label == "True" or label == "TRUE") then
        return { status = "Healthy", message = "Canary" }
      end
      return { status = "Progressing", message = "Waiting for Weir to report on this generation" }
    resource.customizations.health.flink.apache.org_FlinkSessionJob: *check
    resource.customizations.health.flink.apache.org_FlinkStateSnapshot: *check
    resource.customizations.health.flink.apache.org_FlinkBlueGreenDeployment: *check
