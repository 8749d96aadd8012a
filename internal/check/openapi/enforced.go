package openapi

import "slices"

// OpenAPI promises more than the API server enforces. These tables hold the difference.

// notRequired holds the fields that OpenAPI requires, but that the server defaults or lets stay empty.
var notRequired = map[string][]string{
	"apps.v1.StatefulSetSpec":         {"serviceName"},
	"core.v1.HTTPHeader":              {"value"},
	"core.v1.PreferredSchedulingTerm": {"preference"},
	"networking.v1.NetworkPolicySpec": {"podSelector"},
	"rbac.v1.RoleRef":                 {"apiGroup"},
	"scheduling.v1.PriorityClass":     {"value"},
}

// openEnums holds the fields in which the server takes more than OpenAPI lists.
var openEnums = map[string][]string{}

func enforcesRequired(definition, field string) bool {
	return !slices.Contains(notRequired[definition], field)
}

func enforcedEnum(definition, field string, listed []string) []string {
	if slices.Contains(openEnums[definition], field) {
		return nil
	}
	return listed
}
