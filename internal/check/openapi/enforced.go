package openapi

import "slices"

// OpenAPI promises more than the API server enforces. These tables hold the difference, as found by
// dropping each required field, and spoiling each enum, in a dry run.

// notRequired holds the fields that OpenAPI requires, but that the server may default or let stay empty.
var notRequired = map[string][]string{
	"apiextensions.v1.CustomResourceDefinitionVersion": {"served", "storage"},
	"apiextensions.v1.WebhookConversion":               {"conversionReviewVersions"},
	"apps.v1.ControllerRevision":                       {"revision"},
	"apps.v1.StatefulSetSpec":                          {"serviceName"},
	"batch.v1.PodFailurePolicy":                        {"rules"},
	"batch.v1.PodFailurePolicyOnPodConditionsPattern":  {"status"},
	"core.v1.Event":                                    {"involvedObject"},
	"core.v1.HTTPHeader":                               {"value"},
	"core.v1.ISCSIPersistentVolumeSource":              {"lun"},
	"core.v1.ISCSIVolumeSource":                        {"lun"},
	"core.v1.LimitRangeSpec":                           {"limits"},
	"core.v1.PreferredSchedulingTerm":                  {"preference"},
	"core.v1.ScaleIOPersistentVolumeSource":            {"secretRef"},
	"core.v1.ScaleIOVolumeSource":                      {"secretRef"},
	"core.v1.SleepAction":                              {"seconds"},
	"core.v1.Sysctl":                                   {"value"},
	"core.v1.TypedLocalObjectReference":                {"kind", "name"},
	"discovery.v1.EndpointSlice":                       {"endpoints"},
	"networking.v1.NetworkPolicySpec":                  {"podSelector"},
	"rbac.v1.RoleRef":                                  {"apiGroup"},
	"resource.v1.DeviceCapacity":                       {"value"},
	"resource.v1.DeviceClass":                          {"spec"},
	"resource.v1.ResourceClaim":                        {"spec"},
	"resource.v1.ResourceClaimTemplate":                {"spec"},
	"resource.v1.ResourceClaimTemplateSpec":            {"spec"},
	"resource.v1.ResourcePool":                         {"generation"},
	"scheduling.v1.PriorityClass":                      {"value"},
	"storage.v1.CSIDriver":                             {"spec"},
	"storage.v1.CSINode":                               {"spec"},
	"storage.v1.CSINodeSpec":                           {"drivers"},
	"storage.v1.TokenRequest":                          {"audience"},
}

// gated holds the structs that the server drops unread while a feature gate is off. Only their types are certain.
var gated = []string{
	"core.v1.ClusterTrustBundleProjection", "core.v1.ConfigMapNodeConfigSource", "core.v1.ContainerRestartRule",
	"core.v1.ContainerRestartRuleOnExitCodes", "core.v1.FileKeySelector", "core.v1.ImageVolumeSource", "core.v1.Lifecycle",
	"core.v1.PodCertificateProjection", "discovery.v1.ForZone", "resource.v1.CapacityRequestPolicyRange", "resource.v1.Counter",
	"resource.v1.CounterSet", "resource.v1.DeviceCounterConsumption", "resource.v1.DeviceTaint", "resource.v1.DeviceToleration",
}

// gatedUntil holds the structs whose gate is known to be on by default from some minor.
var gatedUntil = map[string]int{
	"core.v1.ContainerResizePolicy": 33, "core.v1.PodResourceClaim": 34, "core.v1.ResourceClaim": 34,
	"core.v1.SecurityContext": 33, // Its only enum is procMount.
}

func isGated(definition string, minor int) bool {
	return minor < gatedUntil[definition] || slices.Contains(gated, definition)
}
