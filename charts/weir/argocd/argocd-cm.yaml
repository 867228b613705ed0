# Argo CD's health checks for the Flink resources, as a patch, for Kustomize or for this command:
#
#   kubectl patch configmap argocd-cm --namespace argocd --patch-file argocd-cm.yaml
#
# Do not `kubectl apply` it: that may remove Argo CD's other settings. values.yaml has the same for Argo CD's chart.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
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
