package diff

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"sluice.dev/sluice/internal/doc"
)

// podDefaults holds what the API server fills in, by the keys that lead to it from a pod's spec.
var podDefaults = map[string]string{
	"dnsPolicy":                           "ClusterFirst",
	"restartPolicy":                       "Always",
	"schedulerName":                       "default-scheduler",
	"terminationGracePeriodSeconds":       "30",
	"hostNetwork":                         "false",
	"hostPID":                             "false",
	"hostIPC":                             "false",
	"containers.ports.protocol":           "TCP",
	"containers.terminationMessagePath":   "/dev/termination-log",
	"containers.terminationMessagePolicy": "File",
	"containers.volumeMounts.readOnly":    "false",
}

// isRespelled reports whether the API server stores a field of a pod template as it did before.
// The keys lead to the field from the template.
func isRespelled(keys []string, field Field) bool {
	if len(keys) < 2 {
		return false
	}
	last, stated := keys[len(keys)-1], field.Before
	switch {
	case field.Before.IsSet() && field.After.IsSet():
		before, errBefore := resource.ParseQuantity(field.Before.Text())
		after, errAfter := resource.ParseQuantity(field.After.Text())
		isQuantity := last == "sizeLimit" || slices.Contains([]string{"requests", "limits"}, keys[len(keys)-2])
		return isQuantity && errBefore == nil && errAfter == nil && before.String() == after.String()
	case field.After.IsSet():
		stated = field.After
	}
	switch stated.Kind() {
	case doc.ListKind:
		return stated.Len() == 0
	case doc.MapKind: // Other empty maps, such as emptyDir, mean something.
		return stated.Len() == 0 && slices.Contains([]string{"annotations", "nodeSelector", "resources", "requests", "limits"}, last)
	}
	value, hasDefault := podDefaults[strings.Join(keys[1:], ".")]
	return hasDefault && stated.Text() == value
}
